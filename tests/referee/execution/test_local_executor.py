import json
import queue
import threading
from contextlib import closing
from itertools import count

import pytest

from protocol.messages import Info
from protocol.rules import Rules
from referee.errors import BadInput, DamagedUpload
from referee.execution.local_executor import LocalExecutor
from referee.game.deals import hash_of
from referee.game.records import Origin
from referee.hosting import machine
from referee.hosting.conditions import Conditions
from referee.hosting.machine import Machine
from referee.hosting.sources import Source, url_source
from referee.league.batch import Batch, Entrant, Outcome, SetSpec
from tests.mock_bot import http
from tests.running import bot_file, eventually

pytestmark = pytest.mark.slow

CONDITIONS = Conditions(Rules(2, max_hands=1), 5000)
NOTES_ITS_START = "print(os.getpid(), file=open('../starts', 'a'), flush=True)\n"
_ids = count()


class Submitted:
    def __init__(self, executor, sources, sets, conditions=CONDITIONS):
        entrants = tuple(Entrant(name, source, Info(1)) for name, source in zip("ab", sources))
        deals = tuple(SetSpec("seed", Origin(hash_of("seed"), ("a", "b"), number, 0, 1)) for number in sets)
        self.id, self._reports = str(next(_ids)), queue.SimpleQueue()
        batch = Batch(self.id, "league", conditions, entrants, (), deals, 1)
        executor.submit(batch, self._reports.put)

    def finish(self):
        self.sets = []
        while not isinstance(report := self._reports.get(timeout=60), Outcome):
            self.sets.append(report)
        self.outcome, self.numbers = report, [played.set_number for played in self.sets]
        return self


@pytest.fixture
def executor(tmp_path):
    with closing(LocalExecutor(2, Machine(tmp_path, "tests", 512))) as executor:
        yield executor


@pytest.fixture
def hosted(tmp_path):
    (tmp_path / "bot").mkdir()
    return lambda body: Source("python", str(bot_file(tmp_path / "bot/bot.py", NOTES_ITS_START + body)))


@pytest.fixture
def starts(tmp_path):
    (tmp_path / "starts").touch()
    return lambda: len((tmp_path / "starts").read_text().split())


@pytest.fixture
def remote(mock_bot):
    return lambda *script: url_source(mock_bot(*script).url)


def test_winding_down_finishes_the_set_in_play_and_the_same_seats_play_the_rest(
    executor, hosted, remote, starts
):
    asked, go_on = threading.Event(), threading.Event()
    bots = hosted("serve()"), remote(lambda call: asked.set() or (go_on.wait(30) and None))
    first = Submitted(executor, bots, [1, 2, 3])
    assert asked.wait(30)
    executor.wind_down(first.id)
    go_on.set()
    assert (first.finish().numbers, len(first.sets[0].records), first.outcome.failure) == ([1], 2, None)
    assert (Submitted(executor, bots, [2, 3]).finish().numbers, starts()) == ([2, 3], 2)


def test_seats_that_have_seen_a_deal_do_not_play_it_again(executor, hosted, remote, starts):
    bots = hosted("serve()"), remote()
    assert [Submitted(executor, bots, [1]).finish().numbers for _ in range(2)] == [[1], [1]]
    assert starts() == 4


def test_winding_down_while_seats_start_plays_nothing_and_keeps_them(
    executor, hosted, remote, starts, tmp_path
):
    bots = hosted("while not os.path.exists('../go'): time.sleep(0.01)\nserve()"), remote()
    first = Submitted(executor, bots, [1, 2])
    eventually(starts)
    executor.wind_down(first.id)
    (tmp_path / "go").touch()
    assert (first.finish().numbers, first.outcome) == ([], Outcome())
    assert (Submitted(executor, bots, [1, 2]).finish().numbers, starts()) == ([1, 2], 2)


def test_cancelling_does_not_wait_for_a_seat_to_start(executor, hosted, remote, starts):
    batch = Submitted(executor, [hosted("time.sleep(600)"), remote()], [1], Conditions(Rules(2), 500, 600))
    eventually(starts)
    executor.cancel(batch.id)
    assert batch.finish().outcome == Outcome()


def test_a_cancel_that_comes_as_its_batch_ends_spares_the_next_batch(executor, remote):
    asked, go_on, ended = threading.Event(), threading.Event(), threading.Event()
    bots = remote(lambda call: asked.set() or (go_on.wait(30) and None)), remote()
    first = Submitted(executor, bots, [1])
    assert asked.wait(30)

    # The cancelling thread has chosen the process to kill, and is then held up while the batch ends.
    process = executor._jobs[first.id]._worker.popen
    kill, chosen = process.kill, threading.Event()
    process.kill = lambda: (chosen.set(), ended.wait(1), kill())
    (cancelling := threading.Thread(target=executor.cancel, args=[first.id])).start()
    assert chosen.wait(30)
    go_on.set()
    first.finish()
    slow = remote(lambda call: ended.set() or cancelling.join()), remote()
    second = Submitted(executor, slow, [2]).finish()
    assert (second.numbers, second.outcome.failure) == ([2], None)


DIES_ONCE = """
def die_once(call):
    if call.number == 6 and not os.path.exists("../died"):
        os.mkdir("../died")
        os._exit(7)
serve(die_once)
"""


def test_a_restart_is_counted_in_its_own_set(executor, hosted, remote):
    batch = Submitted(executor, [hosted(DIES_ONCE), remote()], [1, 2]).finish()
    assert [played.restarts for played in batch.sets] == [{"a": 1}, {}]


@pytest.mark.parametrize("error", [DamagedUpload, BadInput])
@pytest.mark.parametrize("good_launches", [0, 2], ids=["at the start", "at a restart"])
def test_a_bot_that_cannot_be_launched_is_unplayable_and_nobody_is_blamed(
    executor, hosted, remote, monkeypatch, error, good_launches
):
    launches, real = count(), machine.LocalProcess

    def launch(*arguments):
        if next(launches) >= good_launches:
            raise error("Its files have changed.")
        return real(*arguments)

    monkeypatch.setattr(machine, "LocalProcess", launch)
    batch = Submitted(executor, [hosted(DIES_ONCE), remote()], [1]).finish()
    assert (batch.sets, batch.outcome) == ([], Outcome(unplayable={"a": "Its files have changed."}))


def test_the_text_of_a_url_bots_reply_goes_to_its_log_alone(executor, remote, tmp_path):
    leaky = remote(lambda call: http({"error": "db password x"}) if call.number == 1 else None)
    [played] = Submitted(executor, [leaky, remote()], [1]).finish().sets
    assert b"password" not in b"".join(played.records)
    log = (tmp_path / "logs/a.log").read_text()
    assert "db password x" in log
    assert json.loads(played.records[0])["id"] in log


def test_two_tables_on_one_core_take_turns_in_the_middle_of_their_sets(tmp_path, hosted, remote, monkeypatch):
    monkeypatch.setattr(machine, "usable_cpus", lambda: [0])
    bot, calls, second_began = hosted("serve()"), [], threading.Event()

    def first_table(call):
        calls.append(1)
        second_began.wait(0.5)

    with closing(LocalExecutor(2, Machine(tmp_path, "tests", 512))) as executor:
        first = Submitted(executor, [bot, remote(first_table)], [1])
        eventually(lambda: calls)
        second = Submitted(executor, [bot, remote(lambda call: second_began.set() or calls.append(2))], [2])
        assert (first.finish().numbers, second.finish().numbers) == ([1], [2])
    assert 1 in calls[calls.index(2) :]
    assert b'"faults":[]' in first.sets[0].records[0]
