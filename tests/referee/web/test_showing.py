"""The home page, the list of games, and what a hidden league shows on the way to its final."""

import json
import re
from datetime import timedelta

import pytest

from referee.service.leagues import organising
from referee.store.columns import now
from tests.referee.web.contest_site import contest_site  # noqa: F401

RESULTS = re.compile(r'class="(ranking|tie|verdict"><strong)|Round by round')


def test_the_home_page_has_the_organisers_text_and_the_deadline_that_comes_first(site):
    assert "Next deadline" not in site.words("/")
    site.call("PATCH", "/options", {"home_text": "Bring **cards** <script>x</script>"})
    for name, days in ("Soon", 2), ("Later", 9):
        site.call("POST", "/leagues", {"name": name, "closes_at": (now() + timedelta(days)).isoformat()})
    assert "Bring <strong>cards</strong> &lt;script&gt;" in site.get("/").text
    assert re.search("Next deadline: the entries for Soon close.* In 2 days", site.words("/"))


@pytest.mark.slow
def test_the_home_page_has_a_ladders_leaders_and_the_readers_own_bot(site):
    site.bots("abcdefg")
    site.ladder(players=2)
    site.settle()
    order = [row["name"] for row in site.api("/ladders/1/standings")["standings"] if not row["provisional"]]
    last = next(name for name in reversed(order) if name in site.tokens)

    def leaders(who):
        return re.findall(
            r'<tr( class="ours")?><td>\d+</td>\s*<th scope="row"><bdi>(.*?)<', site.get("/", who).text
        )

    assert leaders(None) == [("", name) for name in order[:5]]
    assert leaders(last) == [*leaders(None), (' class="ours"', last)]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_fault_stands_under_the_side_that_faulted(site, players):
    site.silent.add("b")
    league = site.play_out(site.league(site.bots("abc"), players)).id
    games = re.findall(r'<a class="game".*?</a>', site.get(f"/leagues/{league}/games").text, re.S)
    under = [re.findall(r"<bdi>(\w)</bdi>(?:(?!<bdi>).)*<small[^>]*>(.*?)<", game, re.S) for game in games]
    assert [[name for name, _ in found] for found in under] == [["b"] * (">b<" in game) for game in games]
    assert ("b", "Forfeit · 3 faults") in [remark for found in under for remark in found]


@pytest.mark.parametrize("format_", ["round-robin", "knockout"])
def test_an_organiser_sees_a_hidden_leagues_results_only_on_asking(site, format_):
    league = site.play_out(site.league(site.bots("abcd"), hidden=True, format=format_)).id
    for path in f"/leagues/{league}", f"/live/leagues/{league}":
        assert not RESULTS.search(site.get(path, "organiser").text)
        assert RESULTS.search(site.get(f"{path}?spoilers=show", "organiser").text)
        assert not RESULTS.search(site.get(f"{path}?spoilers=show", "a").text)
    assert 'class="game"' not in site.get(f"/leagues/{league}/games", "organiser").text
    assert "Test league" not in site.words("/bots/a", "organiser")
    listed = site.get(f"/leagues/{league}/games?spoilers=show", "organiser").text
    assert 'data-default="hide"' in site.get(re.search('"game" href="(.*?)"', listed)[1], "organiser").text
    site.get(f"/leagues/{league}/final", "a", status=403)
    assert "Publish the results" in site.words(f"/leagues/{league}/final", "organiser")
    site.do(organising.reveal, league)
    assert "Publish the results" not in site.words(f"/leagues/{league}/final")


def test_a_knockouts_final_offers_a_game_of_each_match(site):
    league = site.league(site.bots("abc"), format="knockout")
    assert "not finished" in site.get(f"/leagues/{league}/final", status=409).text
    site.play_out(league)
    data = json.loads(
        re.search('id="final-data">(.*?)</script>', site.get(f"/leagues/{league}/final").text)[1]
    )
    (bye, semi_final), [final] = data["replays"]
    assert bye is None
    for address, tie in (semi_final, data["bracket"][0][1]), (final, data["bracket"][1][0]):
        path, _, query = address.partition("?")
        assert ({*site.api(path)["seats"]}, query) == (
            {side["name"] for side in tie["sides"]},
            "spoilers=hide",
        )
