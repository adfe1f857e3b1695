from contextlib import closing

import pytest

from referee.errors import BadInput, Conflict, Forbidden
from referee.hosting.sources import Source
from referee.service.challenges.challenging import MOST_AN_HOUR, ChallengeDraft, create_challenge
from tests.league_site import LeagueSite, league_site  # noqa: F401

PLAYABLE = Source("python", "bot.py")


@pytest.fixture
def ladder(site):
    for name in "abc":
        site.bot(name, name, source=PLAYABLE)
    site.ladder()
    site.settle()


def challenge(site, bot, opponent, **more):
    draft = ChallengeDraft(bot, opponent, **{"sets": 2} | more)
    return site.do(create_challenge, draft, actor=site.team(bot)).id


def test_a_sample_bot_can_be_challenged_before_it_has_qualified(site):
    site.bot("a", "a", source=PLAYABLE)
    league = challenge(site, "a", "Heuristic")
    assert (site.view(league).status, site.view(league).taking_entries) == ("open", False)
    site.qualify_samples()
    site.calendar()
    assert [entry.name for entry in site.play_out(league).entries] == ["a", "heuristic (sample)"]
    assert (len(site.games(league)), site.view(league).rounds_done) == (4, 2)


@pytest.mark.parametrize("players", [3, 4])
def test_a_bot_meets_its_earlier_version_under_another_name(site, players):
    for _ in range(3):
        site.bot("a", "a", source=PLAYABLE)
    site.ladder(players=players)
    site.tend()
    league = challenge(site, "a", "a")
    view = site.play_out(league)
    assert [(entry.name, entry.version) for entry in view.entries[:2]] == [("a", 3), ("a (version 2)", 2)]
    game = site.games(league)[0]
    assert {*game["seats"]} == {entry.name for entry in view.entries} and len(view.entries) == 2 + players % 2
    at = f"/leagues/{league}"
    assert site.api(f"{at}/bots/a (version 2)/statistics", "a")["games"] == view.games_done > 0
    assert site.api(f"{at}/bots/a (version 2)/faults", "a")["items"] == []
    [pair] = [
        p
        for p in site.api(f"{at}/standings", "a")["head_to_head"]
        if p["bot"] == "a" and "(v" in p["opponent"]
    ]
    [listed] = site.api("/challenges", "a")["items"]
    assert [listed[key] for key in ("wins", "draws", "losses")] == [
        pair["wins"],
        pair["draws"],
        pair["losses"],
    ]
    for page in at, f"{at}/games", f"{at}/games/{game['id']}", "/challenges":
        assert "a (version 2)" in site.words(page, "a")


def test_a_challenge_is_unrated_and_known_only_to_its_teams_and_the_organiser(site, ladder):
    before = site.api("/ladders/1/standings")
    league = site.play_out(challenge(site, "a", "b")).id
    assert site.api("/ladders/1/standings") == before
    at, game = f"/leagues/{league}", site.games(league)[0]["id"]
    both = ["", "/standings.csv", "/games.jsonl", f"/games/{game}"]
    pages = [*both, "/games", "/standings.json"]
    routes = [*both, "/standings", "/history", "/sets", "/bots/a/statistics", "/bots/a/faults"]
    paths = [*(at + path for path in pages), *(f"/api/v1{at}{path}" for path in routes)]
    for path in *paths, f"/live{at}", f"/bots/a?league={league}":
        for who in "a", "b", "organiser":
            site.get(path, who)
        for who in None, "c":
            site.get(path, who, status=404)
    assert [len(site.api("/challenges", who)["items"]) for who in ("a", "b", "c", "organiser")] == [
        1,
        1,
        0,
        1,
    ]
    assert site.api("/leagues", "c")["items"] == []
    assert league not in [showing["league"] for showing in site.api("/bots/a/leagues")["items"]]


def test_another_teams_bot_can_be_challenged_only_in_its_ladder_version(site, ladder):
    site.bot("b", "b", source=PLAYABLE)
    site.bot("secret", "d", source=PLAYABLE)
    assert site.view(challenge(site, "a", "b")).entries[1].version == 1
    with pytest.raises(Forbidden, match="Only version 1"):
        challenge(site, "a", "b", opponent_version=2)
    with pytest.raises(Forbidden, match="on no ladder"):
        challenge(site, "a", "secret")
    with pytest.raises(Forbidden, match="your own bots"):
        site.do(create_challenge, ChallengeDraft("a", "b"), actor=site.team("c"))
    with pytest.raises(BadInput, match="no ready version before"):
        challenge(site, "a", "a")
    with pytest.raises(BadInput, match="sets"):
        challenge(site, "a", "b", sets=51)


def test_a_version_whose_image_was_removed_is_refused_with_the_cause(site):
    site.bot("a", "a", source=Source("image", "1" * 64))
    site.bot("a", "a", source=PLAYABLE)
    with pytest.raises(Conflict, match="Version 1 of a can no longer play"):
        challenge(site, "a", "a")


def test_the_rate_limit_counts_only_the_challenges_that_a_team_made(site, ladder):
    for _ in range(MOST_AN_HOUR):
        challenge(site, "a", "b")
    reply = site.client.post(
        "/api/v1/challenges",
        json={"bot": "a", "opponent": "b"},
        headers={"Authorization": f"Bearer {site.tokens['a']}"},
    )
    assert reply.status_code == 429 and "try again in 60 min" in reply.json["error"]
    assert 3500 < int(reply.headers["Retry-After"]) <= 3600
    challenge(site, "b", "a")


def test_a_league_takes_every_table_from_a_challenge(site, ladder):
    ours = challenge(site, "a", "b", sets=20)
    site.play_until(lambda: len(site.executor.jobs) == 2)
    site.step()
    before = site.view(ours).games_done
    league = site.league(list("abc"), sets=4)
    for _ in range(5):
        site.step()
    assert [job.batch.league for job in site.executor.jobs.values()] == [site.site.league_key(league)] * 2
    site.play_until(lambda: site.view(league).games_done >= 18)
    assert site.view(ours).games_done == before
    assert site.play_out(ours).games_done == 40


def test_a_challenge_with_a_damaged_upload_ends(site, ladder):
    site.damaged = {"b"}
    view = site.play_out(challenge(site, "a", "b"))
    assert view.status == "cancelled" and "the bot b cannot play" in view.note


def test_a_ladder_and_its_challenges_work_on_postgresql(tmp_path, postgresql_url):
    with closing(LeagueSite(tmp_path / "data", postgresql_url)) as site:
        site.ladder()
        for _ in range(2):
            site.bot("a", "a", source=PLAYABLE)
            site.settle()
        assert [point["version"] for point in site.api("/ladders/1/bots/a/history")["history"]] == [1, 2]
        assert site.play_out(challenge(site, "a", "a")).games_done == 4
        assert "a (version 2) v a (version 1)" in site.words("/challenges", "a")
