"""Opens the server's port, runs uvicorn on it, and stops in good order."""

import asyncio
import os
import signal
import socket
from types import FrameType

import uvicorn

from nmt.apps.serving.api import Api
from nmt.apps.serving.connections import TimedConnection
from nmt.apps.serving.requests import KEY_VARIABLE, is_loopback
from nmt.console.errors import NmtError

# On stopping, the requests that wait get some time to finish, and those that do not get some time to read the error.
SECONDS_TO_FINISH, SECONDS_TO_SAY_SO = 5, 0.5


def listen(host: str, port: int, has_key: bool) -> socket.socket:
    """Returns a listening socket. Without a key, it refuses any address that other machines can reach."""
    try:
        family, *_, address = min(socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM))
    except (socket.gaierror, UnicodeError):
        raise NmtError(f"The host {host!r} is neither an address nor a known name.") from None
    if not (has_key or is_loopback(str(address[0]))):
        raise NmtError(f"On {address[0]} other machines can reach the server, so it needs a key. Set {KEY_VARIABLE}.")
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise NmtError(f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms for its head
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if ":" in host:  # IPv6
        host = f"[{host}]"
    return f"http://{host}:{port}"


class Server(uvicorn.Server):
    """A uvicorn server that logs no requests, times slow clients, and stops within seconds."""

    def __init__(self, api: Api) -> None:
        # A URL may hold the key or a text, so requests are not logged.
        config = uvicorn.Config(
            api.app, http=TimedConnection, access_log=False, log_level="warning", lifespan="off", ws="none"
        )
        super().__init__(config)
        self._batcher = api.batcher

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C waits for nothing

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Stops as uvicorn does, but answers or drops the clients that would keep it waiting."""
        loop = asyncio.get_running_loop()
        loop.call_later(SECONDS_TO_FINISH, self._batcher.give_up)
        loop.call_later(SECONDS_TO_FINISH + SECONDS_TO_SAY_SO, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        """Drops the clients that are still sending, or that do not read their answer."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
