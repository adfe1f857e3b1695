"""A step as the bot's author reads it."""

from typing import Literal

from msgspec import Struct

from referee.conformance.repeating import curl_command, start_command
from referee.conformance.steps import Step
from referee.hosting.sources import Source
from referee.table.fault_report import output_of_move


class Finding(Struct):
    title: str
    result: Literal["pass", "warn", "fail"]
    detail: str | None = None
    start: str | None = None
    curl: str | None = None
    output: list[str] = []


def finding_of(step: Step, source: Source, output: bytes) -> Finding:
    if not step.problem:
        curl = curl_command(source, step.request) if step.request else None
        start = start_command(source) if curl else None
        return Finding(step.title, "warn" if step.warning else "pass", step.warning, start, curl)
    return Finding(
        step.title,
        "fail",
        printable(step.problem),
        start_command(source),
        curl_command(source, step.request),
        [printable(line) for line in output_of_move(output, step.place).splitlines()],
    )


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
