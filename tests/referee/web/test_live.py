import threading
from concurrent.futures import ThreadPoolExecutor

from referee.web.pages.live import RecentParts


def test_a_slow_page_is_made_once_and_holds_up_no_other_page():
    recent, begun, gate, made = RecentParts(lambda: 0), threading.Event(), threading.Event(), []

    def slow():
        begun.set()
        made.append(gate.wait(10))
        return "slow"

    with ThreadPoolExecutor() as threads:
        readers = [threads.submit(recent.get, "/slow", slow) for _ in range(3)]
        begun.wait(10)
        assert recent.get("/quick", lambda: "quick") == "quick"
        gate.set()
    assert ([reader.result() for reader in readers], made) == (["slow"] * 3, [True])


def test_a_page_is_made_again_in_the_next_second_and_after_a_change():
    seconds, numbers = [0.1], iter(range(1, 9))
    recent = RecentParts(lambda: seconds[0])

    def read():
        return recent.get("/page", lambda: next(numbers))

    assert [read(), read()] == [1, 1]
    seconds[0] = 1.1
    assert read() == 2
    recent.forget()
    assert read() == 3
