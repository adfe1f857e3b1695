"""What a bot printed at each fault, and the request. Only its team and the organiser may see these."""

from msgspec import structs
from sqlalchemy import select

from referee.hosting.fault_file import read_faults
from referee.hosting.log import log_path
from referee.service.bots.versions import find_bot, log_name, own_log
from referee.service.paging import Page, Paging
from referee.service.people.access import Actor
from referee.service.results import queries
from referee.service.site import Site
from referee.store.models import Entry
from referee.table.fault_report import FaultReport


class ExplainedFault(queries.FaultView, omit_defaults=True):
    """`output` and `request` are left out for other readers, and when the report is no longer kept."""

    output: str | None = None
    request: str | None = None


def list_reports(site: Site, actor: Actor, name: str, number: int | None = None) -> list[FaultReport]:
    """Those of one version, oldest first."""
    return read_faults(own_log(site, actor, name, number))


def list_faults(site: Site, actor: Actor, league_id: int, name: str, paging: Paging) -> Page[ExplainedFault]:
    page = queries.list_faults(site, actor, league_id, name, paging)
    with site.database.read() as session:
        entries = select(Entry).where(
            Entry.league_id == league_id, Entry.bot_id == find_bot(session, name).id
        )
        logs = [
            log_path(site.logs, log_name(entry.version))
            for entry in session.scalars(entries)
            if entry.version and actor.owns(entry.bot.team_id)
        ]
    reports = {(r.game, r.hand_number, r.move): r for log in logs if page.items for r in read_faults(log)}

    def explained(fault: queries.FaultView) -> ExplainedFault:
        view = ExplainedFault(*structs.astuple(fault))
        if report := reports.get((fault.game, fault.hand_number, fault.move)):
            view.detail, view.output, view.request = report.detail, report.output, report.request
        return view

    return Page([*map(explained, page.items)], page.next)
