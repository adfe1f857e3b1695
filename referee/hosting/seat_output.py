"""What one instance of a bot prints, on its way to the log that all the bot's seats share."""

import threading

from referee.hosting.log import CappedLog

_KEPT_BYTES = 16 * 1024
_LONGEST_OPEN_LINE = 4096
_MARK = b"[In game "
_QUIET_SECONDS = 0.02
_CAREFUL_FAULTS = 10


class SeatOutput:
    def __init__(self, log: CappedLog) -> None:
        self.tail = b""
        self._log = log
        self._heading = b""
        self._game_names: dict[bytes, bytes] = {}
        self._open_line = self._since_fault = b""
        self._faults, self._patience = 0, 0.5
        self._arrived = threading.Condition()

    def begin_game(self, game: str, seat: int, known_as: str) -> None:
        """The bot knows the game only by the id in its requests, so the kit's marks get the record's id here."""
        with self._arrived:
            self._end_line()
            self._heading, self._since_fault = b"%b%b, seat %d]\n" % (_MARK, game.encode(), seat), b""
            # The last game's output may still be on its way.
            last = [*self._game_names.items()][-1:]
            self._game_names = dict([*last, (_MARK + known_as.encode(), _MARK + game.encode())])

    def write(self, output: bytes) -> None:
        with self._arrived:
            self.tail = (self.tail + output)[-4000:]
            self._since_fault = (self._since_fault + output)[-_KEPT_BYTES:]
            # In a game only whole lines are passed on, so that another seat's output cannot split one.
            output = self._open_line + output
            whole = output.rfind(b"\n") + 1
            if not self._heading or len(output) - whole > _LONGEST_OPEN_LINE:
                whole = len(output)
            self._pass_on(output[:whole])
            self._open_line = output[whole:]
            self._arrived.notify_all()

    def at_fault(self, expected: bool) -> bytes:
        """What it printed in this game since its last fault. Output travels apart from replies, and may be later.

        The waits shrink, so that a bot with many faults cannot hold up its table.
        """
        with self._arrived:
            if expected and not self._arrived.wait_for(lambda: self._since_fault, self._patience):
                self._patience /= 4
            self._faults += 1
            for _ in range(10 if self._faults <= _CAREFUL_FAULTS else 0):
                if not self._arrived.wait(_QUIET_SECONDS):
                    break
            self._end_line()
            output, self._since_fault = self._since_fault, b""
            return output

    def close(self) -> None:
        with self._arrived:
            self._end_line()
        self._log.flush()

    def _end_line(self) -> None:
        self._pass_on(self._open_line and self._open_line + b"\n")
        self._open_line = b""

    def _pass_on(self, output: bytes) -> None:
        if output:
            for known_as, name in self._game_names.items():
                output = output.replace(known_as, name)
            self._log.write(output, self._heading, marked=output.startswith(_MARK))
