"""From how a container behaved to the sentence that tells its author what to change."""

from referee.hosting.log import last_words

PORT = 8080

_READ_ONLY = "it wrote to a read-only path: write only to /tmp, to $HOME or to an empty VOLUME"
_WRONG_FORMAT = "its program is for another processor, or lacks its #! line: check --platform"
_NOT_ROOT = (
    "it does not run as root, and could not use a file: make its files readable by all (RUN chmod -R a+rX)"
)
_NO_NETWORK = "it has no network: put all that it needs in the image"
_NO_PACKAGE = "it imports what its image lacks: install the package, or list it in requirements.txt"
_NO_SERVER = f"its command must start a server on port {PORT} and keep running"

_FOR_PYTHON_SOURCE = {
    _READ_ONLY: "it wrote to a read-only path: write only to /tmp",
    _WRONG_FORMAT: "it ran a program that is not built for Linux on this site's processor, or lacks its #! line",
    _NOT_ROOT: "it does not run as root: use only its own files, and write only to /tmp",
    _NO_NETWORK: "it has no network: put all that it needs in a zip with bot.py",
    _NO_PACKAGE: (
        "it imports what the site lacks: send your own modules with it, in a zip or a folder, or list the "
        "package in requirements.txt and use pikk submit, which builds an image with Docker"
    ),
    _NO_SERVER: f"its bot.py must define bid and play, or start a server on port {PORT} and keep running",
}
_FIXES = {
    ("read-only file system", "erofs"): _READ_ONLY,
    ("modulenotfounderror",): _NO_PACKAGE,
    ("exec format error",): _WRONG_FORMAT,
    ("permission denied", "eacces"): _NOT_ROOT,
    ("name resolution", "network is unreachable", "eai_again"): _NO_NETWORK,
    ("can't start new thread", "unable to create native thread", "resource temporarily unavailable"): (
        "it has reached the limit of processes and threads: start fewer"
    ),
    ("no space left on device",): "it has filled /tmp: write less",
}


def listening_ports(socket_tables: str) -> set[int]:
    """From the text of /proc/net/tcp and tcp6."""
    rows = [line.split() for line in socket_tables.splitlines()]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if len(row) > 3 and row[3] == "0A"}


def fix_in(output: bytes) -> str | None:
    text = output.decode(errors="replace").lower()
    return next((fix for signs, fix in _FIXES.items() if any(sign in text for sign in signs)), None)


def advice(output: bytes, *, ended: bool, out_of_memory: bool, ports: set[int]) -> str:
    fix = fix_in(output)
    if out_of_memory:
        fix = "use less, for there is no swap and files in /tmp count too"
    elif ports and PORT not in ports:
        fix = f"it opened port {min(ports)}, but must listen on port {PORT}, which is in $PORT"
    elif not fix and ended:
        fix = _NO_SERVER
    elif not fix and not ports:
        fix = f"it is too slow to start, or never listens: open port {PORT} first, and load what is slow afterwards"
    words = last_words(output)
    return "; ".join(filter(None, [fix, words and f"its last output was: {words}"]))


def for_python_source(problem: str) -> str:
    """The same problem, with any advice about a Dockerfile replaced by advice for an author who has none."""
    for for_image, for_source in _FOR_PYTHON_SOURCE.items():
        problem = problem.replace(for_image[1:], for_source[1:])  # the first letter may have become a capital
    return problem
