"""The site's options, and the hosts at which teams may enter bots."""

import re
import socket
from collections.abc import Sequence
from ipaddress import ip_network

from msgspec import Struct, structs

from referee.errors import BadInput, Forbidden
from referee.hosting.sources import Source
from referee.league.settings import MAX_DEADLINE_MS
from referee.service.bots import platform
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.models import Options, SiteRow
from referee.validation import check_name, whole_number

MAX_HOSTS = 500
MAX_REGISTRIES = 50
MAX_QUOTA_MB = 10_000_000
MAX_HOME_TEXT = 20_000


class OptionChanges(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is."""

    title: str | None = None
    require_sign_in: bool | None = None
    qualifying_deadline_ms: int | None = None
    allowed_hosts: list[str] | None = None
    allowed_registries: list[str] | None = None
    runtime_image: str | None = None
    quota_mb: int | None = None
    home_text: str | None = None


def get_options(site: Site, actor: Actor) -> Options:
    need_organiser(actor)
    return site.options


def change_options(site: Site, actor: Actor, changes: OptionChanges) -> Options:
    need_organiser(actor)
    new = {key: value for key, value in structs.asdict(changes).items() if value is not None}
    if changes.title is not None:
        new["title"] = check_name(changes.title, "site")
    if changes.qualifying_deadline_ms is not None:
        whole_number("qualifying_deadline_ms", changes.qualifying_deadline_ms, 1, MAX_DEADLINE_MS)
    if changes.allowed_hosts is not None:
        new["allowed_hosts"] = hosts = tuple(filter(None, map(str.strip, changes.allowed_hosts)))
        new["allowed_networks"] = _networks(hosts)
    if changes.allowed_registries is not None:
        new["allowed_registries"] = _registries(changes.allowed_registries)
    if changes.runtime_image is not None:
        new["runtime_image"] = runtime = changes.runtime_image.strip()
        if runtime and runtime != site.options.runtime_image:
            _check_runtime(runtime)
    if changes.quota_mb is not None:
        whole_number("quota_mb", changes.quota_mb, 1, MAX_QUOTA_MB)
    if changes.home_text is not None:
        new["home_text"] = text = changes.home_text.replace("\r\n", "\n")
        if len(text) > MAX_HOME_TEXT:
            raise BadInput(f"The home page's text can have at most {MAX_HOME_TEXT:,} characters.")
    with site.database.write() as session:
        row = session.get_one(SiteRow, 1)
        row.options = structs.replace(row.options, **new)
    site.options = row.options
    site.changed()
    return site.options


def confined(site: Site, source: Source) -> Source:
    """A team's URL, tied to the listed networks. The connection checks them each time that it is made."""
    return source if source.hosted else structs.replace(source, within=site.options.allowed_networks)


def check_team_url(site: Site, source: Source) -> None:
    """Refuse at once what the connection would refuse later."""
    address = confined(site, source).address
    if not address.within:
        raise Forbidden(
            "Teams cannot enter a bot by URL here, because the organiser has listed no hosts for it."
        )
    if not any(map(address.permits, _addresses_of(address.host_and_port[0]))):
        raise Forbidden("That URL's host is not one that the organiser has listed for teams' bots.")


def _registries(given: Sequence[str]) -> tuple[str, ...]:
    registries = tuple(dict.fromkeys(entry.strip().rstrip("/").lower() for entry in given if entry.strip()))
    if len(registries) > MAX_REGISTRIES:
        raise BadInput(f"At most {MAX_REGISTRIES} registries can be listed.")
    for entry in registries:
        if len(entry) > 255 or not re.fullmatch(
            r"[a-z0-9][a-z0-9.-]*(:\d{1,5})?(/[a-z0-9][a-z0-9._-]*)*", entry
        ):
            raise BadInput(
                f"{entry[:64]!r} is not a registry such as ghcr.io, or a part of one such as ghcr.io/class."
            )
    return registries


def _check_runtime(image: str) -> None:
    """A version keeps its runtime for good, so a slip here would leave bots that can never be checked."""
    platform.architecture()
    if not platform.host_image(image):
        raise BadInput(
            f"The runtime image {image[:64]!r} is not on the server: build or pull it there first."
        )


def _networks(hosts: Sequence[str]) -> tuple[str, ...]:
    if len(hosts) > MAX_HOSTS:
        raise BadInput(
            f"At most {MAX_HOSTS} hosts can be listed. A network such as 10.1.0.0/16 counts as one."
        )
    networks = []
    for host in hosts:
        try:
            networks.append(ip_network(host, strict=False))
        except ValueError:
            named = re.fullmatch(r"[\w.-]*[a-zA-Z][\w.-]*", host)
            if not (addresses := _addresses_of(host) if named else []):
                raise BadInput(
                    f"{host[:64]!r} is not an IP address, a network such as 10.1.0.0/16, or a host name that resolves."
                ) from None
            networks += map(ip_network, addresses)
    return tuple(dict.fromkeys(map(str, networks)))


def _addresses_of(host: str) -> list[str]:
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []
