"""Reply times, as histograms with ten buckets to each factor of ten."""

from bisect import bisect_left, bisect_right

from referee.game.records import ReplyTimes

_STEPS = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.4, 8)
_EDGES_MS = [round(step * 10**power, 3) for power in range(-1, 7) for step in _STEPS]


def summarise(seconds: list[float]) -> ReplyTimes:
    seconds.sort()
    histogram = []
    counted = 0
    while counted < len(seconds):
        edge = _EDGES_MS[bisect_left(_EDGES_MS, seconds[counted] * 1000, hi=len(_EDGES_MS) - 1)]
        upto = bisect_right(seconds, edge / 1000, counted + 1)
        histogram.append((edge, upto - counted))
        counted = upto
    longest = seconds[-1] if seconds else 0.0
    return ReplyTimes(len(seconds), round(sum(seconds) * 1000, 2), round(longest * 1000, 2), histogram)
