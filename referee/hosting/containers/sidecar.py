"""Runs beside a bot, in its network namespace, and is the only way in. It is passed to `python3 -c` as text.

Each caller of its Unix socket is handed a new TCP socket, which belongs to the bot's network wherever it goes.
"""

import os
import socket
import sys

if __name__ == "__main__":
    os.umask(0)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(sys.argv[1])
    listener.listen()
    while True:
        with listener.accept()[0] as caller, socket.socket() as gift:
            try:  # noqa: SIM105
                socket.send_fds(caller, [b"."], [gift.fileno()])
            except OSError:
                pass
