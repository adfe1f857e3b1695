"""Rosters, teams, assistants, the audit log and the overview."""

import html
import io
import re
import zipfile
from base64 import b64decode
from contextlib import closing
from datetime import timedelta

from protocol.messages import Info
from referee.hosting.log import log_path
from referee.hosting.sources import sample_source
from referee.service.bots.retention import wanted_sources
from referee.service.bots.versions import find_version, sample_bot
from referee.service.ladders.runs import tend_ladders
from referee.store.columns import now
from referee.store.models import League
from tests.referee.web.contest_site import ContestSite, alert, contest_site, rows_of  # noqa: F401

CLASS = "Team,Name,Email\nAces,Ann,ann@example.org\nAces,Bob,bob@example.org\nKings,Cy,cy@example.org\n"
MARKUP = "<script>x</script>"


def names(site):
    return {team: [row["Name"] for row in rows] for team, rows in site.members().items()}


def moves(imported, kind):
    return [(move["member"]["Name"], move["from_team"], move["to_team"]) for move in imported[kind]]


def test_three_rows_are_three_members_and_the_joined_columns_are_still_there(site):
    site.roster("Team,Last,First,Code\nT,X,A,1\nT,X,B,\nT,Y,A,3\n")
    [team] = site.call("GET", "/teams")["items"]
    assert [",".join(row.values()) for row in team["members"]] == ["T,X,A,1", "T,X,B,", "T,Y,A,3"]
    assert team["roster"] == {"Last": "X; Y", "First": "A; B", "Code": "1; 3"}


def test_a_dry_run_says_who_joins_moves_and_leaves_and_changes_nothing(site):
    site.roster(CLASS)
    before, log = site.members(), site.log()
    later = "Team,Name,Email\naces,Di,di@example.org\nAces,Cyrus,cy@example.org\n,Ann,ann@example.org\n"
    preview = site.call("POST", "/teams/roster?dry_run", status=200, data=later)
    assert moves(preview, "joined") == [("Di", None, "Aces")]
    assert moves(preview, "moved") == [("Cyrus", "Kings", "Aces"), ("Ann", "Aces", None)]
    assert moves(preview, "left") == [("Bob", "Aces", None)]
    assert (site.members(), site.log()) == (before, log)
    assert site.roster(later) == preview | {"dry_run": False}
    assert names(site) == {"Aces": ["Cyrus", "Di"], "Kings": []}
    again = site.roster(later)
    assert (again["joined"], again["moved"], again["left"], len(again["without_team"])) == ([], [], [], 1)


def test_a_second_class_takes_nobody_from_the_first(site):
    site.roster("Team,Name,ID\nAces,Kim,1\n")
    site.roster("Team,Name,ID\nKings,Kim,2\nKings,Lee,1\n")
    assert names(site) == {"Aces": ["Kim"], "Kings": ["Kim", "Lee"]}


def test_the_preview_points_out_a_total_a_second_spelling_and_a_renamed_team(site):
    site.roster(CLASS)
    later = CLASS.replace("Kings", "Queens").replace("Aces,Bob", "Aces.,Bob") + "Total,3,\n"
    spelling, renamed, total = site.roster(later, "?dry_run")["warnings"]
    assert "“Aces.” and “Aces”" in spelling
    assert "“Queens” takes its members from “Kings”" in renamed
    assert "“Total” does not look like a team" in total


def test_the_form_imports_only_what_it_has_shown_and_exports_a_row_for_each_member(site):
    def post(page, **fields):
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text)
        return site.send("POST", "/organiser/roster", data={k: html.unescape(v) for k, v in hidden} | fields)

    file = io.BytesIO("Név;Csapat\nGyőző;Tűz\n=Éva;Tűz\n".encode("cp1250"))
    page = site.send("POST", "/organiser/roster", data={"roster": (file, "class.csv")})
    assert "Choose its encoding" in alert(page)
    page = post(page, encoding="windows-1250")
    assert '<option value="Csapat">' in page.text
    page = post(page, encoding="windows-1250", team_column="Csapat", confirm="")
    assert ("Győző" in page.text, site.members()) == (True, {})
    page = post(page, encoding="windows-1250", team_column="Csapat", confirm="")
    rows = rows_of(b64decode(re.search(r'base64,(.*?)"', page.text)[1]))
    assert [(row["team"], row["Név"]) for row in rows] == [("Tűz", "Győző"), ("Tűz", "'=Éva")]
    assert page.text.count('class="qr"') == 1
    site.tokens["Tűz"] = rows[0]["token"]
    assert site.call("GET", "/me", who="Tűz")["name"] == "Tűz"


def test_a_renamed_team_keeps_its_token_members_and_results(site):
    site.roster(CLASS)
    league = site.league([site.bot("a", "Aces"), site.bot("k", "Kings")])
    site.play_out(league)
    site.call("GET", f"/leagues/{league}/standings")
    site.call("PATCH", "/teams/Aces", {"name": "KINGS"}, status=409)
    assert len(site.call("PATCH", "/teams/aces", {"name": "Jacks"})["members"]) == 2
    assert site.call("GET", "/me", who="Aces")["name"] == "Jacks"
    assert {row["team"] for row in site.call("GET", f"/leagues/{league}/standings")["standings"]} == {
        "Jacks",
        "Kings",
    }


def test_members_are_moved_added_and_removed(site):
    [di] = site.roster(CLASS + ",Di,di@example.org\n")["without_team"]
    site.call("PATCH", "/teams/Kings", {"members": [di]})
    assert site.call("GET", "/overview")["without_team"] == []
    site.send("POST", "/organiser/members/move", data={"member": 1, "to": "kings"})
    site.send("POST", "/organiser/members/remove", data={"member": 2})
    site.send("POST", "/organiser/members/add", data={"team": "Aces", "heading": "Name", "cell": "Ed"})
    assert names(site) == {"Aces": ["Ed"], "Kings": ["Ann", "Di"]}


def test_deleting_a_team_erases_it_and_changes_no_finished_result(site):
    site.roster(CLASS)
    site.upload("private-name", "Aces", b"# only ours")
    site.upload("shared", "Aces", b"# a starter")
    site.upload("kings-copy", "Kings", b"# a starter")
    log = log_path(site.site.logs, "version-1")
    log.write_text("printed")
    bots = [site.bot("a", "Aces"), site.bot("k", "Kings"), site.bot("o")]
    finished = site.league(bots)
    site.play_out(finished)
    results = [f"/api/v1/leagues/{finished}/{part}" for part in ("standings", "games.jsonl", "standings.csv")]
    before = [site.get(path).data for path in results]
    running, open_ = site.league(bots), site.league(bots, closes_at=now() + timedelta(1))

    site.call("DELETE", "/teams/Aces", status=204)
    assert [site.get(path).data for path in results] == before
    assert [entry.name for entry in site.view(running).entries if entry.withdrawn] == ["a"]
    assert "a" not in [entry.name for entry in site.view(open_).entries if not entry.withdrawn]
    assert site.play_out(running).status == "finished"
    site.call("GET", "/me", who="Aces", status=401)
    site.call("GET", "/bots/a/source", status=404)
    assert list(site.members()) == ["Kings"]
    assert {bot["name"] for bot in site.call("GET", "/bots")["items"]} == {"kings-copy", "k", "o"}
    assert site.get("/api/v1/bots/kings-copy/source", "Kings").data == b"# a starter"
    assert (log.exists(), len(wanted_sources(site.site))) == (False, 1)
    assert not re.search("Aces|private-name", str(site.log()))
    stored = b"".join(path.read_bytes() for path in site.site.folder.rglob("*") if path.is_file())
    assert not re.search(b"ann@example|only ours|private-name", stored)
    assert site.get("/bots/a", "organiser")
    site.call("POST", "/teams", {"name": "Aces"})


def test_a_deleted_team_that_is_named_for_a_person_loses_that_name_in_its_results(site):
    site.roster("Name\nAnn Example\nBob Example\n")
    league = site.league([site.bot("a", "Ann Example"), site.bot("b", "Bob Example")])
    site.play_out(league)
    assert "Ann Example" in site.get(f"/api/v1/leagues/{league}/standings").text
    site.call("DELETE", "/teams/Ann Example")
    assert "Ann Example" not in site.get(f"/api/v1/leagues/{league}/standings").text + str(site.log())


def test_an_assistant_acts_under_their_own_name_until_they_are_revoked(site):
    site.tokens["Eve"] = site.call("POST", "/assistants", {"name": "Eve"})["token"]
    site.call("POST", "/teams", {"name": "Aces"}, "Eve")
    site.call("DELETE", "/assistants/eve")
    site.call("GET", "/me", who="Eve", status=401)
    assert site.log() == [
        ("Organiser", "Add assistant: added the assistant “Eve”."),
        ("Eve", "Create team: added the team “Aces”."),
        ("Organiser", "Revoke assistant: removed the assistant “Eve”."),
    ]


def test_a_route_that_knows_nothing_of_the_audit_log_is_in_it(site):
    league = site.league([], closes_at=now() + timedelta(1))

    @site.app.post("/later/<int:league_id>/<secret>")
    def shroud_league(league_id, secret):
        with site.site.database.write() as session:
            session.get(League, league_id).hidden = True
        return ""

    site.send("POST", f"/later/{league}/a-secret")
    assert site.log() == [
        ("Organiser", "Shroud league (league 1): changed the league “Test league” (hidden: yes).")
    ]


def test_the_audit_log_holds_changes_alone_and_no_secret(site):
    site.roster(CLASS)
    site.upload("ace", "Aces", b"# code")
    site.call("POST", "/bots", {"name": "far", "url": "http://127.0.0.1:1/?key=private"})
    site.call("POST", "/leagues", {"name": "Final", "seed": "private-f93kq0zx7vb2m4wd8hj-71gsy5"})
    site.send(
        "POST", f"/join/{site.call('POST', '/invitations')['invitation']}", None, data={"name": "Jacks"}
    )
    log = site.log()
    assert ("Aces", "Submit bot: added the bot “ace”; added version 1 of “ace”.") in log
    assert len(log) == 6
    assert not re.search("pikk_|private|example.org", str(log))
    site.call("POST", "/teams", {"name": "Aces"}, status=409)
    site.call("POST", "/leagues/estimate", {})
    assert site.log() == log
    assert [line["who"] for line in site.call("GET", "/audit?search=jacks")["items"]] == ["Jacks"]


def test_the_overview_finds_who_needs_help_and_who_sent_the_same_file(site):
    site.roster(CLASS + "Jacks,Éva,eva@example.org\n")
    site.upload("a1", "Aces", b"# same")
    site.upload("k1", "Kings", b"# same")
    site.bot("a2", "Aces", status="rejected", reason="It bid 14.")
    site.bot("sample", "Kings", source=sample_source("random"))

    def found(query):
        return sorted(team["name"] for team in site.call("GET", f"/overview?{query}")["items"])

    assert found("only=not_signed_in") == found("search=éVA") == ["Jacks"]
    assert found("only=no_ready_bot") == ["Aces", "Jacks"]
    assert found("only=last_failed") == found("search=A2") == ["Aces"]
    assert found("only=identical") == ["Aces", "Kings"]
    words = site.words("/organiser", "organiser")
    assert "Version 1 of a2 failed. It bid 14." in words
    assert "Version 1 of a1 is identical to an upload of Kings." in words


def test_all_source_is_one_zip_with_safe_paths(site):
    site.roster("Team\n../Aces\n")
    site.upload("ace", "../Aces", b"# one")
    site.upload("ace", "../Aces", b"# two")
    site.bot("lost", "../Aces", size=1)
    archive = zipfile.ZipFile(io.BytesIO(site.get("/organiser/source.zip", "organiser").data))
    files = [row["file"] for row in rows_of(archive.read("index.csv"))]
    assert files == ["Aces-1/ace-1/v1.py", "Aces-1/ace-1/v2.py", "(damaged or missing)"]
    assert archive.read(files[1]) == b"# two"


def test_only_the_teams_that_never_signed_in_get_new_links(site):
    site.roster(CLASS)
    site.call("GET", "/me", who="Aces")
    assert site.send("POST", "/organiser/links").text.count('class="qr"') == 1
    site.call("GET", "/me", who="Aces")
    site.call("GET", "/me", who="Kings", status=401)


def test_roster_text_and_markdown_stay_text_in_pages(site):
    roster = f"Team,{MARKUP}\n{MARKUP},{MARKUP}\n,{MARKUP}2\n".encode()
    pages = [site.send("POST", "/organiser/roster", data={"roster": (io.BytesIO(roster), "x.csv")})]
    site.roster(roster)
    site.call(
        "PATCH", "/options", {"home_text": f"# Hi\n**b** {MARKUP} [x](javascript:x) ![](http://x/p.png)"}
    )
    paths = ["/organiser", f"/organiser/team?name={MARKUP}", "/organiser/audit", "/organiser/site"]
    pages += [site.get(path, "organiser") for path in paths]
    for page in pages:
        assert (MARKUP in page.text, html.escape(MARKUP) in page.text) == (False, True)
    assert "<h2>Hi</h2>\n<p><strong>b</strong>" in pages[-1].text
    assert not re.search('href="javascript|<img', pages[-1].text)


def test_a_signed_out_visitor_gets_the_sign_in_page(site):
    reply = site.send("GET", "/team", None)
    assert (reply.status_code, 'name="token"' in reply.text, "Bearer" in reply.text) == (401, True, False)


def test_the_advice_on_local_links_fits_how_the_site_runs(site, monkeypatch):
    monkeypatch.delenv("PIKK_SOCKET_VOLUME", raising=False)
    assert "--host 0.0.0.0" in site.words("/organiser", "organiser")
    monkeypatch.setenv("PIKK_SOCKET_VOLUME", "pikk_sockets")
    words = site.words("/organiser", "organiser")
    assert ("PIKK_BIND=0.0.0.0" in words, "--host" in words) == (True, False)


def test_no_forms_error_names_a_field_of_the_api(site):
    seen = set()
    for page in ("/organiser/site", "/leagues/new", "/ladders/new"):
        for action, form in re.findall(
            r'<form class="form"[^>]*action="(.*?)"(.*?)</form>', site.get(page, "organiser").text, re.DOTALL
        ):
            fields = dict(re.findall(r'<input id="field-\w+" name="(\w+)" value="(.*?)"', form))
            for field in fields.keys() - {"name", "title", "assistant", "runtime_image"}:
                reply = site.send("POST", action, data=fields | {"name": "N", "start": "open", field: "-7"})
                if reply.status_code == 400:
                    seen.add(sentence := alert(reply))
                    assert "_" not in sentence and not sentence[0].islower(), sentence
    assert len(seen) > 10
    assert "“Winning score” must be a whole number" in " ".join(seen)


def test_a_team_is_deleted_from_a_ladder_and_a_challenge_that_are_in_play(site):
    for name in "aabc":
        site.bot(name, name, size=1)
    site.site.uploads.path("0" * 64).touch()
    with site.site.database.write() as session:
        sample_bot(session, "heuristic")
        anchor = find_version(session, "heuristic (sample)", 1)
        anchor.status, anchor.info = "ready", Info(1)
    ladder = site.call("POST", "/ladders", {"name": "Practice", "sets": 1, "rules": {"max_hands": 1}})["id"]
    tend_ladders(site.site)
    site.play_out(site.api(f"/ladders/{ladder}/runs")["items"][0]["id"])
    assert "Your rank Practice" in site.words("/team", "a")
    challenge = site.call("POST", "/challenges", {"bot": "a", "opponent": "a"}, "a")["id"]
    site.call("DELETE", "/teams/a")
    tend_ladders(site.site)
    site.calendar()
    site.play_until(lambda: site.view(challenge).ended_at)
    standings = site.api(f"/ladders/{ladder}/standings")
    assert {row["name"] for row in standings["standings"]} | {*standings["unplayed"]} == {
        "b",
        "c",
        "heuristic (sample)",
    }


def test_people_choices_and_the_audit_log_work_on_postgresql(tmp_path, postgresql_url):
    with closing(ContestSite(tmp_path, postgresql_url)) as site:
        site.roster(CLASS)
        bots = [site.bot("a", "Aces"), site.bot("a", "Aces"), site.bot("k", "Kings")][1:]
        site.call("PATCH", "/bots/a", {"active_version": 1}, "Aces")
        assert [entry.version for entry in site.play_out(site.league(bots)).entries] == [1, 1]
        [team] = site.call("GET", "/overview?only=identical&search=ann")["items"]
        assert team["identical"][0]["teams"] == ["Kings"]
        site.call("DELETE", "/teams/Aces")
        assert site.call("GET", "/audit?search=aces")["items"] == []
        assert [row["Name"] for row in rows_of(site.get("/leagues/1/marks.csv", "organiser").data)] == ["Cy"]
