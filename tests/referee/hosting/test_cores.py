import psutil

from referee.hosting.cores import Cores
from tests.running import eventually


def test_a_qualifying_game_takes_a_free_core_or_else_stops_a_table_for_its_time():
    cores = Cores([0, 1])
    worker = psutil.Popen(["sleep", "60"])
    try:
        with cores.claim() as table, cores.driven_by(table, worker.pid), cores.borrow() as lent:
            assert lent is not table
            assert worker.status() != psutil.STATUS_STOPPED
        with cores.claim(), cores.claim() as table, cores.driven_by(table, worker.pid):
            with cores.borrow() as lent:
                assert lent is table
                eventually(lambda: worker.status() == psutil.STATUS_STOPPED, 5)
            eventually(lambda: worker.status() != psutil.STATUS_STOPPED, 5)
    finally:
        worker.kill()
        worker.wait()
