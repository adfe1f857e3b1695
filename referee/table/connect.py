"""Opens a connection to a bot, and tells the bot's trouble from our own."""

import asyncio
import errno
import socket
import ssl
from collections.abc import Callable
from functools import cache
from typing import Any

from referee.errors import RefereeFailure
from referee.table.address import Address
from referee.table.clock import patiently
from referee.table.replies import BotFault

CONNECT_SECONDS = 5

_OUR_ERRORS = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRINUSE, errno.ENETDOWN}
_tls = cache(ssl.create_default_context)


class Connector:
    """Remembers the IP address that last worked, because some bots need a new connection for every call."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._host, self._port = address.host_and_port
        self._tls: dict[str, Any] = {"ssl": _tls(), "server_hostname": self._host} if address.secure else {}
        self._known: tuple[int, Any] | None = None

    async def connect(self, protocol: Callable[[], asyncio.Protocol]) -> None:
        # Details are public, so they never name the host.
        try:
            connected = await self._open()
            ready = asyncio.get_running_loop().create_connection(protocol, sock=connected, **self._tls)
            await (patiently(ready, CONNECT_SECONDS) if self._tls else ready)
        except TimeoutError:
            raise BotFault("unreachable", f"no connection was accepted within {CONNECT_SECONDS} s") from None
        except socket.gaierror:
            raise BotFault("unreachable", "the host name was not found") from None
        except ssl.SSLError as error:
            raise BotFault("unreachable", f"the TLS handshake failed ({error.reason})") from None
        except OSError as error:
            # A missing local address is ours only if this address has worked: then the ports have run out.
            ours = error.errno in _OUR_ERRORS or (error.errno == errno.EADDRNOTAVAIL and self._known)
            if ours and not self._address.relay:  # the state of a sandbox's network is up to its bot
                raise RefereeFailure(f"The referee could not open a connection: {error}.") from error
            self._known = None
            cause = "was refused" if isinstance(error, ConnectionRefusedError) else "could not be made"
            raise BotFault("unreachable", f"the connection {cause}") from None

    async def _open(self) -> socket.socket:
        loop = asyncio.get_running_loop()
        candidates = [self._known] if self._known else await self._resolve()
        errors: list[OSError] = []
        for family, target in candidates:
            try:
                connecting = _socket_from(relay) if (relay := self._address.relay) else socket.socket(family)
                try:
                    connecting.setblocking(False)
                    await patiently(loop.sock_connect(connecting, target), CONNECT_SECONDS)
                except BaseException:
                    connecting.close()
                    raise
            except OSError as error:
                errors.append(error)
            else:
                self._known = family, target
                return connecting
        raise errors[0]

    async def _resolve(self) -> list[tuple[int, Any]]:
        found = await asyncio.get_running_loop().getaddrinfo(self._host, self._port, type=socket.SOCK_STREAM)
        permitted = [
            (family, target) for family, *_, target in found if self._address.permits(str(target[0]))
        ]
        if not permitted:
            raise BotFault("unreachable", "the host is not one that the organiser has listed")
        return sorted(permitted)


def _socket_from(relay: str) -> socket.socket:
    try:
        with socket.socket(socket.AF_UNIX) as sidecar:
            sidecar.settimeout(30)
            sidecar.connect(relay)
            return socket.socket(fileno=socket.recv_fds(sidecar, 1, 1)[1][0])
    except (OSError, IndexError) as error:
        raise RefereeFailure(f"The sandbox gave the referee no way in to a bot: {error}.") from error
