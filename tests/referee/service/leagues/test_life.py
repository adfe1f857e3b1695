"""Whatever happens to a league, and in whatever order, each set counts once and the league ends."""

import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from referee.errors import Conflict, NotFound
from referee.league.batch import Outcome
from referee.service.leagues import entries, growing, organising
from referee.service.results import queries
from tests.fuzzing import EXAMPLES
from tests.league_site import LeagueSite

NAMES = "abcd"
names = st.sampled_from(NAMES)
picks = st.integers(0, 2)


class Life(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=template.parent)) / "data"
        shutil.copytree(template, self.folder)
        self.site = LeagueSite(self.folder, slots=3)
        self.league = None
        self.withdrawn = set()
        self.stored = {}
        self.public = set()
        self.cancelled = False

    @initialize(players=st.sampled_from([4, 3]), sets=st.integers(1, 3))
    def create(self, players, sets):
        self.sides, self.sets = 3 if players == 3 else 2, sets
        self.league = self.site.league(list(NAMES), players, sets=sets)
        self.site.step()

    def job(self, pick):
        jobs = list(self.site.executor.jobs.values())
        return jobs[pick % len(jobs)]

    @rule(seconds=st.sampled_from([0, 1, 40]))
    def time_passes(self, seconds):
        self.site.step(seconds)
        self.site.results.update()
        dealt_from = {deal.seed for job in self.site.executor.jobs.values() for deal in job.waiting}
        assert not dealt_from & self.public

    @rule(order=st.lists(picks, min_size=1, max_size=8), seconds=st.sampled_from([0, 1]))
    def sets_end(self, order, seconds):
        for pick in order:
            if self.site.executor.jobs:
                self.site.play_set(self.job(pick))
            self.site.step(seconds)

    @precondition(lambda self: self.site.executor.jobs)
    @rule(pick=picks, failure=st.sampled_from([None, "It broke."]))
    def a_batch_is_lost_or_fails(self, pick, failure):
        self.site.executor.end(self.job(pick), Outcome(failure=failure))

    @rule(name=names, trouble=st.sampled_from(["down", "silent", "damaged"]))
    def a_bots_trouble_comes_or_goes(self, name, trouble):
        getattr(self.site, trouble).symmetric_difference_update({name})

    @rule(action=st.sampled_from([organising.pause, organising.resume, organising.hide, organising.reveal]))
    def the_organiser_clicks(self, action):
        with suppress(Conflict):
            self.site.do(action, self.league)

    @rule(name=names)
    def withdraw(self, name):
        with suppress(NotFound):
            self.site.do(entries.withdraw, self.league, name)
            self.withdrawn.add(name)

    @precondition(lambda self: not self.cancelled)
    @rule()
    def add_a_set(self):
        self.site.do(growing.add_sets, self.league, 1)
        self.sets += 1

    @precondition(lambda self: len(self.stored) > 10)
    @rule()
    def cancel(self):
        with suppress(Conflict):
            self.site.do(organising.cancel, self.league, patience=0)
            self.cancelled = True

    @rule(crash=st.booleans())
    def restart(self, crash):
        self.site.restart(crash)

    @invariant()
    def every_figure_counts_the_stored_games_and_none_is_lost_or_changed(self):
        site, view = self.site, self.site.view(self.league)
        games = site.games(self.league)
        by_id = {game["id"]: game for game in games}
        assert view.games_done == len(games) == len(by_id) <= view.games_total
        for id_, game in self.stored.items():
            assert by_id.get(id_) == (game if self.withdrawn.isdisjoint(game["seats"]) else None)
        self.stored |= by_id
        self.public |= {seed.seed for seed in view.seeds if seed.seed}
        played = Counter(name for game in games for name in game["seats"][: self.sides])
        for name in set(NAMES) - self.withdrawn:
            assert site.do(queries.get_statistics, self.league, name).games == played[name]

    def teardown(self):
        try:
            if self.league:
                self.play_to_the_end()
        finally:
            self.site.close()
            shutil.rmtree(self.folder)

    def play_to_the_end(self):
        site = self.site
        site.damaged.clear()
        for _ in range(3):  # a failure or a damaged upload that is not yet reported may pause it again
            with suppress(Conflict):
                site.do(organising.resume, self.league)
            site.step()
            view = site.play_out(self.league)
        assert view.status == ("cancelled" if self.cancelled else "finished")
        assert site.executor.jobs == {}
        self.every_figure_counts_the_stored_games_and_none_is_lost_or_changed()
        origins = [game["origin"] for game in site.games(self.league)]
        played = Counter((tuple(origin["pairing"]), origin["set_number"]) for origin in origins)
        pairings = combinations(sorted(set(NAMES) - self.withdrawn), self.sides)
        wanted = {(pairing, number): self.sides for pairing in pairings for number in range(1, self.sets + 1)}
        assert played.items() <= wanted.items() if self.cancelled else played == wanted
        rows = site.do(queries.get_ranking, self.league).standings.standings
        assert sum(row.games for row in rows) == self.sides * len(origins)


@pytest.mark.slow
def test_each_set_counts_once_and_the_league_ends(tmp_path):
    template = LeagueSite(tmp_path / "template")
    template.bots(NAMES)
    template.close()
    run_state_machine_as_test(
        seed(1)(lambda: Life(tmp_path / "template")),
        settings=settings(
            max_examples=EXAMPLES // 10,
            stateful_step_count=30,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
