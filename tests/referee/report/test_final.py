"""The order of a final, and its page in Chromium, as an archive holds it."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from referee.league.formats.knockout import Side, Tie, ranked_by_bracket, seed_order
from referee.report.archive import archive_files
from referee.report.final import ceremony, has_final, titles_of
from tests.browser import page  # noqa: F401

PROJECTOR = {"width": 1920, "height": 1080}


def changed(standings, **rows):
    return replace(standings, standings=[replace(r, **rows.get(r.name, {})) for r in standings.standings])


def steps(standings, facts):
    """The climb and the podium, with each step as its places and names, such as "3c 3d"."""
    made = ceremony(standings, facts)
    return [
        [" ".join(f"{made.rows[row].place or ''}{made.rows[row].title}" for row in step) for step in part]
        for part in (made.climb, made.podium)
    ]


def bracket_of(names):
    """The better seed wins each match 7 to 3."""
    seeds = seed_order(1 << (len(names) - 1).bit_length())
    field, rounds = [(names[seed - 1], seed) if seed <= len(names) else None for seed in seeds], []
    while len(field) > 1:
        pairs = list(zip(field[::2], field[1::2]))
        rounds.append(
            [
                Tie((Side(*a, 7), b and Side(*b, 3)), 5 if b else 0, a[0], "extra sets" if b else "bye")
                for a, b in pairs
            ]
        )
        field = field[::2]
    return rounds


def test_places_are_revealed_from_the_last_up_to_a_podium(table, facts):
    assert steps(table([*"abcde"]), facts()) == [["5e", "4d"], ["3c", "2b", "1a"]]
    assert steps(table([*"ab"]), facts()) == [[], ["2b", "1a"]]


def test_bots_that_tie_are_revealed_together(table, facts):
    tied = changed(table([*"abcdef"]), b={"rank": 1}, d={"rank": 3}, f={"rank": 5})
    assert steps(tied, facts()) == [["5e 5f"], ["3c 3d", "1a 1b"]]


def test_sample_provisional_and_unplayed_bots_take_no_place(table, facts):
    standings = changed(table([*"sabtcudp"], unplayed=["x"]), p={"provisional": True})
    assert steps(standings, facts(samples=frozenset("stu"))) == [["x", "p", "4d", "u"], ["3c", "2b", "1a"]]


def test_sample_bots_take_places_among_themselves(table, facts):
    assert steps(table([*"st"]), facts(samples=frozenset("st"))) == [[], ["2t", "1s"]]


def test_pools_have_no_final_unless_a_bracket_orders_them(table, facts):
    split, knockout = table([*"bc"], [*"ad"]), facts(bracket=bracket_of("abcd"))
    ranked = ranked_by_bracket(split, knockout.bracket)
    assert not has_final(split)
    assert has_final(ranked)
    assert steps(ranked, knockout)[1][-2:] == ["2b", "1a"]


def test_a_team_with_two_bots_has_a_title_for_each(facts):
    teams = {"a": "Aces", "b": "Kings", "c": "Kings"}
    assert titles_of(facts(teams=teams)) == {"a": "Aces", "b": "Kings (b)", "c": "Kings (c)"}


@pytest.fixture
def open_final(page, tmp_path):  # noqa: F811
    def open_(standings, facts):
        for path, content in archive_files(standings, facts, {}, [], {}):
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        page.set_viewport_size(PROJECTOR)
        page.goto((tmp_path / "final.html").as_uri())
        return page

    return open_


def press(hall, key, times=1):
    for _ in range(times):
        hall.keyboard.press(key)


def off_screen(hall):
    return hall.evaluate(
        """[...document.querySelectorAll(".final-stage :is(li, .tie, .final-plinth)")].filter((node) => {
            const box = node.getBoundingClientRect();
            return box.top < 0 || box.left < 0 || box.bottom > innerHeight || box.right > innerWidth;
        }).length"""
    )


@pytest.mark.slow
def test_the_page_looks_the_same_whatever_the_order_of_those_still_to_come(open_final, table, facts):
    seen = []
    for names, tie in ("abcdef", {}), ("dcbaef", {"c": {"rank": 1}}):
        hall = open_final(changed(table([*names]), **tie), facts())
        seen.append([hall.inner_html("#final-stage")])
        for _ in range(2):
            press(hall, "PageDown")
            seen[-1].append(hall.inner_html("#final-stage"))
    assert seen[0] == seen[1]
    assert len({*seen[0]}) == 3


@pytest.mark.slow
def test_sixteen_teams_fit_a_projector_and_end_on_a_podium(open_final, table, facts):
    names = [f"<b>{number:02}</b>" + "W" * 50 * (number % 2) for number in range(1, 17)]
    hall = open_final(table(names), facts())
    press(hall, "ArrowRight", 13)
    hall.keyboard.press("PageUp")
    expect(hall.locator("ol .final-name > bdi")).to_have_text(names[4:])
    hall.click("#final-stage")
    assert (hall.locator("ol .final-row").count(), off_screen(hall)) == (16, 0)
    assert hall.locator(".fresh").evaluate("row => parseFloat(getComputedStyle(row).fontSize)") >= 36
    press(hall, " ", 3)
    expect(hall.locator(".final-who")).to_contain_text([names[1], "?", names[2]])
    expect(hall.locator("#final-end")).to_be_hidden()
    hall.reload()
    press(hall, "Enter")
    expect(hall.locator(".place-1")).to_contain_text(names[0])
    expect(hall.locator("#final-end")).to_be_visible()
    assert off_screen(hall) == 0


@pytest.mark.slow
def test_a_leap_through_200_bots_stops_before_the_best_sixteen(open_final, table, facts):
    hall = open_final(table([f"bot {number}" for number in range(1, 201)]), facts())
    press(hall, "Shift+ArrowRight", 12)
    expect(hall.locator("#final-said")).to_have_text("17th place: bot 17")
    assert off_screen(hall) == 0
    press(hall, "Shift+ArrowRight")
    expect(hall.locator("ol .final-name > bdi")).to_have_text(["bot 16"])


@pytest.mark.slow
@pytest.mark.parametrize("bots", [2, 5, 40])
def test_a_bracket_is_revealed_match_by_match(open_final, table, facts, bots):
    names = [f"bot {number}" for number in range(1, bots + 1)]
    hall = open_final(table(names), facts(bracket=bracket_of(names)))
    expect(hall.locator(".tie :is(small, b:not(:empty))")).to_have_count(0)
    for _ in range(bots - 2):
        press(hall, "ArrowRight")
        assert (hall.locator(".tie.fresh .won b").inner_text(), off_screen(hall)) == ("7", 0)
    last = hall.locator(".bracket-round").last
    expect(last.locator(".won")).to_have_count(0)
    if bots > 2:
        press(hall, "ArrowLeft")
        expect(last.locator("p")).to_have_text(["1 bot 1", "?"])
        press(hall, "ArrowRight")
    press(hall, "ArrowRight")
    expect(last.locator(".won")).to_have_text("1 bot 1 7")
