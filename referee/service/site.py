"""A site: its database, its uploads and its rankings, opened together from one folder."""

import hashlib
import logging
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from referee.execution.dispatcher import Dispatcher
from referee.hosting.cores import usable_cores
from referee.service.bots.upload_store import UploadStore
from referee.service.results.rankings import RankingCache
from referee.store.database import Database
from referee.store.folder import FILE_NAME, LOGS, ON_POSTGRESQL, check_database, make_private
from referee.store.models import Options, SiteRow

log = logging.getLogger(__name__)

TROUBLE_SECONDS = 5


class Trouble:
    """Why nothing can be stored now. It lapses unless it is reported again."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._reported = ("", 0.0)

    @property
    def sentence(self) -> str | None:
        sentence, until = self._reported
        return sentence if self._clock() < until else None

    def report(self, sentence: str) -> None:
        if sentence != self.sentence:
            log.error(sentence)
        self._reported = sentence, self._clock() + TROUBLE_SECONDS


class Site:
    def __init__(
        self, folder: Path, url: str | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        """With a `url` the database is PostgreSQL, and the folder holds only the files."""
        check_database(folder, url, may_be_new=True)
        make_private(folder)
        self.folder = folder
        self.logs = folder / LOGS
        self.uploads = UploadStore(folder)
        self.database = Database(url or folder / FILE_NAME)
        self.database.migrate()
        if url:
            (folder / ON_POSTGRESQL).touch()
        with self.database.write() as session:
            row = session.get(SiteRow, 1) or SiteRow(id=1, secret=secrets.token_hex(32), options=Options())
            session.add(row)
        self.secret = row.secret
        self.options = row.options
        self.label = hashlib.sha256(f"{row.secret} {folder.resolve()}".encode()).hexdigest()[:16]
        """Tells this site from any other on the machine, even from a restored copy of itself."""

        self.dispatcher: Dispatcher | None = None
        self.clustered = False
        self.bot_memory: int | None = None
        """The bytes that each hosted bot has, once the site's work has started."""
        self.signed_in_teams: set[int] = set()
        """Those whose first sign-in is known to be stored."""
        self._trouble = Trouble(clock)
        self.listeners: list[Callable[[], None]] = []
        self.rankings = RankingCache(self.database)

    def capacity(self) -> tuple[int, int]:
        """How many batches can be in play, and how many of those with hosted bots."""
        executor = self.dispatcher.executor if self.dispatcher else None
        return (executor.slots, executor.hosted_slots) if executor else (usable_cores(), usable_cores())

    def league_key(self, league_id: int) -> str:
        """What the dispatcher and the workers know a league by."""
        return f"{self.label[:8]}-{league_id}"

    @property
    def trouble(self) -> str | None:
        return self._trouble.sentence

    def report(self, trouble: str) -> None:
        self._trouble.report(trouble)

    def changed(self) -> None:
        """Tell the background threads that there may be work."""
        for listener in self.listeners:
            listener()

    def close(self) -> None:
        self.database.close()
