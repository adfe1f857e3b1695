import re
from html import unescape

import pytest
from flask import Flask, render_template_string

from protocol.rules import Rules
from referee.ratings.standings import HeadToHead
from referee.report.layout import axis_for, heat_rows
from referee.report.pages import install
from referee.report.standings import as_html


def words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", page.partition("<body>")[2])).split())


def test_the_page_fetches_nothing_and_has_no_script_or_style_attribute(table, facts):
    page = as_html(table("abc"), facts(games_done=1))
    assert "--accent:" in page
    assert not re.search(r'<script|\sstyle=|\ssrc=|href="(?!data:)|url\(|@import', page)


def test_users_text_is_shown_as_it_was_typed_and_never_as_markup(table, facts):
    name = '"><blink>Árvíztűrő'
    standings = table([name, "bob"], level=[(name, "bob")], unplayed=[name + "2"])
    page = as_html(standings, facts(title=name, seed=name))
    assert "<blink" not in page
    assert f"No games yet: {name}2." in words(page)


@pytest.mark.parametrize(
    ("pools", "level", "sentence"),
    [
        (["abc"], [], "a is clearly ahead."),
        (["abc"], [("a", "b")], "a and b cannot yet be told apart at the top."),
        (["abc"], [("a", "b"), ("a", "c")], "a and 2 other bots cannot yet be told apart at the top."),
        (["abc"], [("b", "c")], "2 to 3 25% to be the best"),
        (["ab", "cd"], [], "no overall leader: the bots are in 2 pools that never met."),
        ([], [], "No game has finished yet"),
    ],
)
def test_the_page_says_plainly_what_the_results_show(table, facts, pools, level, sentence):
    assert sentence in words(as_html(table(*pools, level=level), facts()))


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"games_done": 14}, "Unfinished 14 of 60 games"),
        ({"seed": "open sesame"}, "open sesame"),
        ({"seed_typed": True}, "The organiser typed this seed"),
        ({"unisolated": frozenset("b")}, "b not isolated"),
        ({"rules": Rules(floor=0)}, "also ends at 0 or below"),
        ({"rules": Rules(blind_nil=200)}, "200 points"),
        ({"rules": Rules(nil_tricks_count=True)}, "count toward the contract"),
    ],
)
def test_a_fact_is_stated_only_when_it_holds(table, facts, change, phrase):
    assert phrase in words(as_html(table("ab"), facts(**change)))
    assert phrase not in words(as_html(table("ab"), facts()))


def test_each_pool_has_its_own_ranking_and_heat_map(table, facts):
    tables = re.findall(r"<table.*?</table>", as_html(table("ab", "cd"), facts()), re.DOTALL)
    assert [set(re.findall(r"<bdi>(.)<", each)) for each in tables] == [set("ab"), set("cd")] * 2


def test_a_rating_is_plotted_under_its_label_on_the_axis(table, facts):
    page = as_html(table("abc"), facts())
    labels = {label: x for x, label in re.findall(r'<text x="([^"]+)"[^>]*>(\d+)', page)}
    assert re.findall(r'<circle cx="([^"]+)"', page) == [labels["1600"], labels["1500"], labels["1400"]]


@pytest.mark.parametrize(("low", "high"), [(1499.9, 1500.1), (1471, 1533), (-900, 4100)])
def test_the_axis_holds_every_interval_with_a_few_labels(table, low, high):
    axis = axis_for(table("ab", elo_low=low, elo_high=high).standings)
    assert axis.low < low < high < axis.high
    assert 2 <= len(axis.ticks) <= 7


def test_a_heat_cell_is_the_rows_share_against_the_column_and_100_means_every_game(table):
    pairs = [HeadToHead("a", "b", 7, 1, 2), HeadToHead("a", "c", 999, 0, 1), HeadToHead("b", "c", 0, 0, 4)]
    first, second, _ = heat_rows(table("abc").standings, pairs)
    assert re.findall(r'class="(h\d)"[^>]*>(\d+)', first) == [("h6", "75"), ("h8", "99")]
    assert second == '<td></td><td class="self"></td><td class="h0" title="0–0–4">0</td>'


def test_a_pairs_two_cells_add_up_to_100(table):
    pairs = [HeadToHead("a", "b", 23, 0, 17), HeadToHead("b", "a", 17, 0, 23)]
    assert re.findall(r">(\d+)<", "".join(heat_rows(table("ab").standings, pairs))) == ["58", "42"]


def test_a_flask_site_can_use_the_macros_with_links_of_its_own(table, facts):
    app = Flask(__name__)
    install(app.jinja_env)
    source = '{% import "standings_macros.html" as parts %}{{ parts.results(standings, facts, link) }}'
    with app.app_context():
        page = render_template_string(source, standings=table("ab"), facts=facts(), link={"a": "/bots/a"}.get)
    assert re.findall(r'<a href="([^"]*)"><bdi>(.)', page) == [("/bots/a", "a")] * 2


def test_a_row_shows_its_team_its_forfeits_and_only_the_known_end_of_its_rating(table, facts):
    page = words(as_html(table("a", forfeits=12, bound="upper"), facts(teams={"a": "The Aces"})))
    assert "a The Aces under 1640" in page and "12 forfeits" in page
