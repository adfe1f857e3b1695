"""The geometry of the charts. Positions are percentages from the top left of a plot, so that a chart
stretches to any width while its text keeps its size."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Protocol

from msgspec import Struct

from referee.game.statistics import Statistics

LEADERS = 6
"""As many lines as can be told apart by colour."""
MOST_TICKS = 6
MOST_VERSIONS = 60
LABEL_GAP = 7.5
"""The height of a line's label."""

Ticks = list[tuple[float, str]]
History = Sequence[tuple[int, Mapping[str, float]]]


class Scale(Struct, frozen=True):
    """From the value at 0% to the value at 100%."""

    start: float
    end: float

    def at(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 2)

    def ticks(self, low: float, high: float, most: int = MOST_TICKS) -> Ticks:
        """At round whole numbers."""
        steps = (factor * 10**power for power in count() for factor in (1, 2, 5))
        step = next(step for step in steps if high - low <= step * most)
        values = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
        return [(self.at(value), str(value)) for value in values]


class Bubble(Struct):
    x: float
    y: float
    radius: float
    """In em. The area is in proportion to `times`, down to the smallest dot that shows."""
    bid: int
    tricks: int
    times: int


class BidPlot(Struct):
    x_ticks: Ticks
    y_ticks: Ticks
    bubbles: list[Bubble]
    exact: tuple[float, float, float, float]
    """The ends of the line on which tricks equal the bid."""


class Bar(Struct):
    x: float
    width: float
    height: float
    edge_ms: float
    replies: int


class ReplyPlot(Struct):
    x_ticks: Ticks
    y_ticks: Ticks
    bars: list[Bar]
    deadline: float


class Leader(Struct):
    name: str
    elo: float
    path: str
    x: float
    y: float
    label_y: float


class RatingPlot(Struct):
    x_ticks: Ticks
    y_ticks: Ticks
    leaders: list[Leader]
    others: list[str]
    """The path of each bot that is not a leader."""


class RatedVersion(Protocol):
    version: int
    elo: float
    elo_low: float
    elo_high: float
    bound: str | None


class VersionMark(Struct):
    rating: RatedVersion
    x: float
    y: float
    top: float
    bottom: float


class VersionPlot(Struct):
    x_ticks: Ticks
    y_ticks: Ticks
    marks: list[VersionMark]
    anchor: float


def duration(ms: float) -> str:
    return f"{ms / 1000:.3g} s" if ms >= 999.5 else f"{ms:.3g} ms"


def bid_plot(statistics: Statistics) -> BidPlot:
    table = statistics.tricks_by_bid
    cells = sorted((bid, tricks, times) for bid, row in table.items() for tricks, times in row.items())
    top_bid = max(6, *table)
    top_tricks = max(top_bid, *(tricks for _, tricks, _ in cells))
    across, down = Scale(-0.6, top_bid + 0.6), Scale(top_tricks + 0.6, -0.6)
    most = max(times for _, _, times in cells)
    largest = min(8.5 / (top_tricks + 1), 1.0)
    bubbles = [
        Bubble(
            across.at(bid), down.at(tricks), round(max(largest * (n / most) ** 0.5, 0.1), 2), bid, tricks, n
        )
        for bid, tricks, n in cells
    ]
    x_ticks = [(x, "nil" if label == "0" else label) for x, label in across.ticks(0, top_bid, 13)]
    exact = across.at(0), down.at(0), across.at(top_bid), down.at(top_bid)
    return BidPlot(x_ticks, down.ticks(0, top_tricks, 9), bubbles, exact)


def reply_plot(statistics: Statistics, deadline_ms: int) -> ReplyPlot:
    """Time runs in tenths of a factor of ten, which is the width of a record's buckets."""
    replies: Counter[int] = Counter()
    edges = {}
    for edge, number in sorted(statistics.histogram.items()):
        slot = round(10 * math.log10(max(edge, 0.01)))
        replies[slot] += number
        edges[slot] = edge
    deadline = 10 * math.log10(deadline_ms)
    first = math.floor((min(deadline - 10, *replies) - 1) / 10)
    across = Scale(10 * first, max(deadline, *replies) + 2)
    total = max(replies.total(), 1)
    top = max(115 * max(replies.values()) / total, 1)
    width = across.at(across.start + 0.88)
    bars = [
        Bar(
            across.at(slot - 0.94), width, round(max(1e4 * number / total / top, 0.8), 2), edges[slot], number
        )
        for slot, number in replies.items()
    ]
    powers = range(first, math.floor(across.end / 10) + 1)
    x_ticks = [(across.at(10 * power), duration(10.0**power)) for power in powers]
    y_ticks = [(y, f"{label}%") for y, label in Scale(top, 0).ticks(0, min(top, 100))]
    return ReplyPlot(x_ticks, y_ticks, bars, across.at(deadline))


def rating_plot(history: History, names: Sequence[str]) -> RatingPlot | None:
    """None if no bot of `names` has a rating yet."""
    lines = {name: [(number, elos[name]) for number, elos in history if name in elos] for name in names}
    lines = {name: points for name, points in lines.items() if points}
    if not lines:
        return None
    ratings = [elo for points in lines.values() for _, elo in points]
    low, high = min(ratings), max(ratings)
    margin = max((high - low) * 0.06, 10)
    first, last = history[0][0], history[-1][0]
    across = Scale(first, last) if last > first else Scale(first - 1, first + 1)
    down = Scale(high + margin, low - margin)

    # Paths are in whole thousandths, which are much quicker to write than fractions.
    xs = {number: round(10 * across.at(number)) for number, _ in history}
    top, per_point = down.start, 1000 / (down.start - down.end)
    paths = {
        name: "M"
        + " ".join([f"{xs[number]},{int((top - elo) * per_point)}" for number, elo in points])
        + "h0"
        for name, points in lines.items()
    }
    leaders = []
    for name in list(lines)[:LEADERS]:
        number, elo = lines[name][-1]
        leaders.append(Leader(name, elo, paths.pop(name), across.at(number), down.at(elo), down.at(elo)))
    _spread_labels(leaders)
    return RatingPlot(across.ticks(first, last), down.ticks(down.end, down.start), leaders, [*paths.values()])


def version_plot(history: Sequence[RatedVersion], anchor_elo: float) -> VersionPlot:
    """An interval is cut off at the edge of the plot, so that one with few games does not flatten the rest."""
    shown = history[-MOST_VERSIONS:]
    # Of a bot that only won or only lost, one end of the interval is all that is known.
    dots = [{"lower": v.elo_low, "upper": v.elo_high}.get(v.bound or "", v.elo) for v in shown]
    low, high = min(anchor_elo, *dots), max(anchor_elo, *dots)
    margin = max((high - low) * 0.2, 100)
    first, last = shown[0].version, shown[-1].version
    across, down = Scale(first - 0.5, last + 0.5), Scale(high + margin, low - margin)
    marks = [
        VersionMark(
            rating,
            across.at(rating.version),
            down.at(dot),
            top=0 if rating.bound == "lower" else max(0, down.at(rating.elo_high)),
            bottom=100 if rating.bound == "upper" else min(100, down.at(rating.elo_low)),
        )
        for rating, dot in zip(shown, dots)
    ]
    x_ticks, y_ticks = across.ticks(first, last, 10), down.ticks(down.end, down.start)
    return VersionPlot(x_ticks, y_ticks, marks, down.at(anchor_elo))


def _spread_labels(leaders: list[Leader]) -> None:
    """Push labels down until none overlaps, and then up until all are inside the plot."""
    downwards = sorted(leaders, key=lambda leader: leader.y)
    limit = LABEL_GAP / 2
    for leader in downwards:
        leader.label_y = max(leader.y, limit)
        limit = leader.label_y + LABEL_GAP
    limit = 100 - LABEL_GAP / 2
    for leader in reversed(downwards):
        leader.label_y = round(min(leader.label_y, limit), 2)
        limit = leader.label_y - LABEL_GAP
