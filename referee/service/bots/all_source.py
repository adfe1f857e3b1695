"""Every team's Python source as one zip, to read or to compare."""

import re
import zipfile
from collections.abc import Iterator, Sequence

from sqlalchemy import select

from referee.errors import DamagedUpload
from referee.report.archive import Pipe
from referee.report.spreadsheet import as_spreadsheet
from referee.service.people.access import Actor, need_organiser
from referee.service.site import Site
from referee.store.models import Bot, Version

_CHUNK = 1 << 20
_INDEX = ("team", "bot", "version", "status", "submitted_at", "sha256", "file")


def all_source(site: Site, actor: Actor) -> Iterator[bytes]:
    """Access is checked now, and the files are read as they are wanted."""
    need_organiser(actor)
    query = select(Version).join(Version.bot).where(Bot.team_id.is_not(None), Version.size > 0)
    with site.database.read() as session:
        versions = [
            version
            for version in session.scalars(query.order_by(Version.id))
            if version.source.kind == "code"
        ]
    return filter(None, _zipped(site, versions))


def _zipped(site: Site, versions: Sequence[Version]) -> Iterator[bytes]:
    pipe, index = Pipe(), []
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for version in versions:
            bot = version.bot
            assert bot.team
            try:
                path = site.uploads.checked(version.source.value)
            except DamagedUpload:
                name = "(damaged or missing)"
            else:
                folder = f"{_folder(bot.team.name, bot.team.id)}/{_folder(bot.name, bot.id)}"
                name = f"{folder}/v{version.number}.{'zip' if zipfile.is_zipfile(path) else 'py'}"
                with path.open("rb") as file, archive.open(name, "w") as packed:
                    while chunk := file.read(_CHUNK):
                        packed.write(chunk)
                        yield pipe.take()
            moment = version.created_at.isoformat(timespec="seconds")
            index.append(
                (bot.team.name, bot.name, version.number, version.status, moment, version.source.value, name)
            )
        archive.writestr("index.csv", as_spreadsheet(_INDEX, index))
    yield pipe.take()


def _folder(name: str, row_id: int) -> str:
    """Safe on every system. The id keeps apart two names that differ only in their punctuation."""
    return "-".join([*re.findall(r"\w+", name), str(row_id)])
