"""The reports of a bot's faults, one JSON object on each line of a file beside its log."""

from contextlib import suppress
from pathlib import Path

import msgspec

from referee.table.fault_report import FaultReport

MAX_BYTES = 2 * 1024 * 1024
_FIRST_CAUSES = 20
_decode = msgspec.json.Decoder(FaultReport).decode


def fault_path(log: Path) -> Path:
    return log.with_suffix(".faults")


def read_faults(log: Path) -> list[FaultReport]:
    """Oldest first. A line that a crash cut short is passed over."""
    reports = []
    with suppress(FileNotFoundError):
        for line in fault_path(log).read_bytes().splitlines():
            with suppress(msgspec.DecodeError, UnicodeError):
                reports.append(_decode(line))
    return reports


def add_faults(log: Path, lines: bytes) -> None:
    """A full file keeps the newer half of its reports, and the first of each cause."""
    path = fault_path(log)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(lines)
    if path.stat().st_size > MAX_BYTES:
        reports = read_faults(log)
        older, newer = reports[: len(reports) // 2], reports[len(reports) // 2 :]
        draft = path.with_suffix(".part")
        draft.write_bytes(as_lines(first_of_each_cause(older)[:_FIRST_CAUSES] + newer))
        draft.replace(path)


def as_lines(reports: list[FaultReport]) -> bytes:
    return msgspec.json.Encoder().encode_lines(reports)


def first_of_each_cause(reports: list[FaultReport]) -> list[FaultReport]:
    firsts: dict[tuple[str, ...], FaultReport] = {}
    for report in reports:
        firsts.setdefault(report.cause, report)
    return [*firsts.values()]
