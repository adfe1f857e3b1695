from referee.hosting import fault_file
from referee.hosting.fault_file import fault_path, read_faults
from referee.hosting.log import CappedLog
from referee.hosting.seat_output import SeatOutput
from referee.table.fault_report import FaultReport, cause_of, output_of_move


def report(move, line=1):
    output = f'  File "a.py", line 9\n    f()\n  File "bot.py", line {line}, in bid\n    x\nKeyError: {move}'
    return FaultReport("g-0", 1, 1, move, "http_error", "status 500", "bid", "{}", output)


def test_a_full_file_keeps_its_newest_reports_and_the_first_of_each_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(fault_file, "MAX_BYTES", 5000)
    log = CappedLog(path := tmp_path / "a.log")
    for move in range(200):
        log.report(report(move, line=2 if move == 7 else 1))
    moves = [kept.move for kept in read_faults(path)]
    assert (moves[:2], moves[-5:]) == ([0, 7], [195, 196, 197, 198, 199])
    assert fault_path(path).stat().st_size <= 5000


def test_reports_reach_another_machine_beside_any_flood_and_output_cannot_pose_as_one(tmp_path):
    worker, site = CappedLog(tmp_path / "worker.log"), CappedLog(tmp_path / "site.log")
    worker.report(report(1))
    worker.write(b"x" * 200_000 + b"\x1e" + fault_file.as_lines([report(2)]))
    site.receive(worker.take_unsent())
    assert read_faults(tmp_path / "site.log") == [report(1)]
    assert worker.take_unsent() == b""


def test_two_seats_that_print_at_once_keep_whole_lines_under_their_own_games(tmp_path):
    log = CappedLog(tmp_path / "a.log")
    one, other = SeatOutput(log), SeatOutput(log)
    one.begin_game("g-0", 0, "secret")
    other.begin_game("h-1", 2, "hidden")
    for seat, text in (one, b"half"), (other, b"whole\n"), (one, b" done\n"):
        seat.write(text)
    assert (
        tmp_path / "a.log"
    ).read_text() == "[In game h-1, seat 2]\nwhole\n[In game g-0, seat 0]\nhalf done\n"


def test_output_of_an_earlier_move_is_not_shown_beside_a_fault():
    output = b"start\n[In game g, seat 0, hand 1, move 3: bid]\nthinking\n"
    assert (output_of_move(output, (1, 3)), output_of_move(output, (1, 7))) == ("thinking", "")


def test_faults_differ_by_their_mistake_and_not_by_their_cards():
    details = (
        "led AS, but spades are not broken and you hold 4C 9D",
        "led 2S, but spades are not broken and you hold TH",
    )
    assert (
        len(
            {
                cause_of("play", "illegal", detail, "")
                for detail in (*details, "played 2S, which you do not hold")
            }
        )
        == 2
    )
    traces = [f"TypeError: {value}\n    at play (/bot/bot.js:{line}:5)" for value, line in ("a1", "b1", "a2")]
    assert len({cause_of("play", "http_error", "500", trace) for trace in traces}) == 2
