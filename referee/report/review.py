"""The result of `pikk review`: which games it looks at, and what it prints."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from referee.game.records import Record
from referee.local.review.mistakes import Kind, Mistake
from referee.report.record_file import RecordFile

DEFAULT_HANDS = 120
"""About ten games, and under a minute."""


class ReviewReport(Struct):
    bot: str
    reviewer: str
    games: list[str]
    games_in_file: int
    """Those that this bot played."""
    decisions_reviewed: int
    points_lost: dict[Kind, float]
    decisions: list[Mistake]


def worst_games(records: RecordFile, bot: str, most: int | None, seat: int | None) -> list[int]:
    """The bot's heaviest losses first. Without `most`, as many as fit `DEFAULT_HANDS`, and at least one."""
    played = []
    for number in records.bots[bot]:
        record = records.record(number)
        seated = seat is None or bot in record.seats[seat : seat + 1]
        if seated and record.hands and record.seats.index(bot) not in record.absent:
            played.append((_margin(record, bot), number, len(record.hands)))
    chosen: list[int] = []
    total = 0
    for _, number, hands in sorted(played)[:most]:
        total += hands
        if chosen and most is None and total > DEFAULT_HANDS:
            break
        chosen.append(number)
    return chosen


def _margin(record: Record, bot: str) -> int:
    scores, side = record.result.scores, record.seats.index(bot)
    return sum(scores[side : side + 1]) - max(scores[:side] + scores[side + 1 :], default=0)


def review_lines(report: ReviewReport, numbers: Sequence[int], most: int) -> Iterator[str]:
    """`numbers` has the place in the file of each of the report's games."""
    mistakes, number_of = report.decisions, dict(zip(report.games, numbers))
    yield (
        f"{report.reviewer} reviewed {_count(report.decisions_reviewed, 'decision')} of {report.bot} "
        f"in {_count(len(report.games), 'game')}, and found {_count(len(mistakes), 'mistake')}."
    )
    if not mistakes:
        return
    lost = ", ".join(f"{kind} {points:,.0f}" for kind, points in report.points_lost.items())
    yield f"Expected points lost: {lost}."
    yield ""
    rows: list[tuple[str, ...]] = [("Cost", "Game", "Hand", "Move", "Seat", "Kind", "Chose", "Better")]
    for found in mistakes[:most]:
        place = map(str, (number_of[found.game], found.hand, found.move_number, found.seat))
        cost = f"{found.cost:.0f} ± {found.error:.1f}"
        rows.append((cost, *place, found.kind, found.words(found.move), found.words(found.better)))
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        figures = [cell.rjust(width) for cell, width in zip(row[:5], widths)]
        yield "  ".join([*figures, *(cell.ljust(width) for cell, width in zip(row[5:], widths[5:]))]).rstrip()
    more = f" --json lists all {len(mistakes):,}." if len(mistakes) > most else ""
    yield ""
    yield f"Cost: expected points, ± one standard error.{more}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
