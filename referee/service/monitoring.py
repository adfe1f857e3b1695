"""What the organiser sees of the workers and the queue, and what a worker may fetch."""

import re
from pathlib import Path

from msgspec import Struct
from sqlalchemy import func, select

from referee.errors import NotFound, NotSignedIn
from referee.execution.executor import WorkerState
from referee.service.leagues.running_league import in_play
from referee.service.people.access import Actor, Role, find_token, issue_token, need_organiser, revoke_tokens
from referee.service.site import Site
from referee.store.models import League, Version


class Queued(Struct):
    league: int
    name: str
    status: str
    games_left: int
    batches_in_play: int


class Operations(Struct):
    cluster: bool
    workers: list[WorkerState]
    queue: list[Queued]
    versions_checking: int
    counts: dict[str, int]
    """Since the site started: sets played, and batches that ended, failed or were lost."""


def get_operations(site: Site, actor: Actor) -> Operations:
    need_organiser(actor)
    return _operations(site)


def operations_for_metrics(site: Site, actor: Actor, token: str) -> Operations:
    if not actor.organiser:
        _need_token(site, token, "metrics")
    return _operations(site)


def new_metrics_token(site: Site, actor: Actor) -> str:
    """For Prometheus. It replaces the one before, and can read the metrics and nothing else."""
    need_organiser(actor)
    return _replace_token(site, "metrics")


def new_worker_token(site: Site) -> str:
    """One for each run of the server. It reaches the workers inside their batches."""
    return _replace_token(site, "worker")


def upload_for_worker(site: Site, token: str, name: str) -> Path:
    _need_token(site, token, "worker")
    if re.fullmatch("[0-9a-f]{64}", name) and (path := site.uploads.path(name)).is_file():
        return path.resolve()
    raise NotFound("There is no such upload.")


def _replace_token(site: Site, role: Role) -> str:
    with site.database.write() as session:
        revoke_tokens(session, role)
        return issue_token(session, role)


def _need_token(site: Site, token: str, role: Role) -> None:
    with site.database.read() as session:
        found = find_token(session, token)
        if not found or found.role != role:
            raise NotSignedIn(f"This needs a {role} token.")


def _operations(site: Site) -> Operations:
    dispatcher = site.dispatcher
    assert dispatcher
    batches = {league_id: running.batches for league_id, running in in_play(site).items()}
    with site.database.read() as session:
        leagues = session.scalars(
            select(League).where(League.status.in_(["running", "paused"])).order_by(League.id)
        )
        queue = [
            Queued(
                league.id,
                league.name,
                league.status,
                league.games_total - league.games_done,
                batches.get(league.id, 0),
            )
            for league in leagues
        ]
        checking = session.scalar(select(func.count()).where(Version.status == "checking")) or 0
    return Operations(site.clustered, dispatcher.executor.states(), queue, checking, dict(dispatcher.counts))
