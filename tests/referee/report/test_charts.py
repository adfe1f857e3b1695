import re
from itertools import pairwise

import pytest
from jinja2 import Environment, StrictUndefined

from referee.game.statistics import Statistics
from referee.report.charts import LABEL_GAP, bid_plot, rating_plot, reply_plot
from referee.report.pages import install

environment = Environment(autoescape=True, undefined=StrictUndefined)
install(environment)
charts = environment.get_template("chart_macros.html").module

BUSY = Statistics(
    games=9, hands=1000, contracts_bid=1000, contracts_made=999, bags=1250, tricks_by_bid={3: {3: 400, 4: 100}, 17: {0: 1}},
    calls=100, total_ms=300, max_ms=450, histogram={0.1: 60, 8.0: 39, 500.0: 1},
)  # fmt: skip


def words(html):
    return " ".join(re.sub("<[^>]+>", " ", str(html)).split())


def test_the_tiles_give_the_figures_and_never_round_up_to_perfect():
    assert words(charts.bot_statistics(BUSY, 500)).startswith(
        "Contracts made 99% 999 of 1,000 Nils made – None bid Bags per hand 1.25 1,000 hands "
        "Median reply 0.1 ms Mean 3 ms 99th percentile 8 ms Slowest 450 ms"
    )


def test_a_bot_with_nothing_to_plot_is_told_so():
    assert "No statistics yet" in charts.bot_statistics(Statistics(), 500)
    silent = charts.bot_statistics(Statistics(games=2), 500)
    assert "No valid reply" in silent and "<svg" not in silent


def test_a_dot_has_area_in_proportion_and_lies_inside_the_plot():
    exact, over, wild = bid_plot(BUSY).bubbles
    assert exact.radius == pytest.approx(2 * over.radius, abs=0.02)
    assert 0 < exact.x == over.x < wild.x < 100
    assert 0 < over.y < exact.y < wild.y < 100


@pytest.mark.parametrize("deadline_ms", [1, 500, 60_000])
def test_the_deadline_and_every_bar_lie_inside_the_plot(deadline_ms):
    plot = reply_plot(BUSY, deadline_ms)
    assert 0 < plot.deadline < 100
    for bar in plot.bars:
        assert 0 <= bar.x < bar.x + bar.width < 100 and 0 < bar.height <= 100
        assert (bar.x + bar.width < plot.deadline) == (bar.edge_ms <= deadline_ms)


@pytest.mark.parametrize("leaders_elo", [1000, 2000])
def test_six_leaders_are_labelled_apart_and_the_rest_are_grey(leaders_elo):
    elos = {f"bot{n}": leaders_elo if n < 6 else 1500 for n in range(100)}
    plot = rating_plot([(1, elos), (2, elos)], list(elos))
    assert ([leader.name for leader in plot.leaders], len(plot.others)) == (list(elos)[:6], 94)
    heights = [leader.label_y for leader in plot.leaders]
    assert heights[0] > 0 and heights[-1] < 100
    assert all(below - above >= LABEL_GAP - 0.01 for above, below in pairwise(heights))


def test_a_line_covers_the_rounds_in_which_its_bot_was_rated():
    history = [
        (1, {"old": 1500, "gone": 9000}),
        (2, {"old": 1500, "new": 1500}),
        (5, {"old": 1500, "new": 1500}),
    ]
    plot = rating_plot(history, ["new", "old", "unplayed"])
    assert [leader.path for leader in plot.leaders] == ["M250,500 1000,500h0", "M0,500 250,500 1000,500h0"]


def test_one_round_is_a_chart_and_none_is_a_sentence():
    assert charts.round_chart([(1, {"a": 1500, "b": 1500})], ["a", "b"]).count("<circle") == 2
    assert "first round" in charts.round_chart([], ["a", "b"])


def test_a_name_stays_text_and_links_to_its_bot():
    html = charts.round_chart([(1, {'"><b>': 1500})], ['"><b>'], lambda name: "/bots/1")
    assert "<b>" not in html and '<a href="/bots/1"><bdi>&#34;&gt;&lt;b&gt;</bdi></a>' in html
