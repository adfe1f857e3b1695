"""A fault with all that its bot's author needs to find the cause. Only the author and the organiser may see it."""

import re

from msgspec import Struct

from protocol.messages import FaultKind, Question

_OUTPUT_LINES = 60
_OUTPUT_WIDTH = 300
_MARK = re.compile(r"^\[In game \S+, seat \d+, hand (\d+), move (\d+): \w+\]\r?\n", re.MULTILINE)
"""The kit prints this line above what a bot prints during a move."""
_PYTHON_FRAME = re.compile(r'^  (File ".*", line \d+).*\n(?:    .*\n)*([\w.]+)', re.MULTILINE)
_OTHER_FRAME = re.compile(r"\bat .*\.\w+:\d+")


class FaultReport(Struct, frozen=True):
    game: str
    seat: int
    hand_number: int
    move: int
    kind: FaultKind
    detail: str
    """Unlike the record's, it may quote the reply."""
    question: Question
    request: str
    output: str = ""

    @property
    def place(self) -> str:
        return f"game {self.game}, seat {self.seat}, hand {self.hand_number}, move {self.move}"

    @property
    def cause(self) -> tuple[str, ...]:
        return cause_of(self.question, self.kind, self.detail, self.output)


def cause_of(question: str, kind: str, detail: str, output: str) -> tuple[str, ...]:
    """Equal for two faults that most likely come from one mistake, whatever their cards and numbers."""
    if kind in ("http_error", "unreachable"):
        if frames := _PYTHON_FRAME.findall(output):
            return kind, *frames[-1]
        if frame := _OTHER_FRAME.search(output):
            return kind, frame[0]
    varying = r"\b[2-9TJQKA][CDHS]\b|-?\d+|clubs|diamonds|hearts|spades|'[^']*'|\s"
    return kind, question, re.sub(varying, "", detail)


def output_of_move(output: bytes, place: tuple[int, int] | None = None) -> str:
    """The end of what a seat printed up to a fault. What is marked as another hand and move is left out."""
    text = output.decode(errors="replace")
    if marks := [*_MARK.finditer(text)]:
        last = marks[-1]
        text = text[last.end() :] if place in (None, (int(last[1]), int(last[2]))) else ""
    return "\n".join(line[:_OUTPUT_WIDTH] for line in text.rstrip().splitlines()[-_OUTPUT_LINES:])
