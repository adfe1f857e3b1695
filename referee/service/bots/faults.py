"""What a bot printed at each fault, and the request. Only its team and the organiser may see these."""

from msgspec import structs

from referee.hosting.fault_file import read_faults
from referee.hosting.log import log_path
from referee.service.bots.versions import log_name, own_log
from referee.service.paging import Page, Paging
from referee.service.people.access import Actor
from referee.service.results import queries
from referee.service.site import Site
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
        entry = queries.find_entry(session, league_id, name)
        version = entry.version if page.items and actor.owns(entry.bot.team_id) else None
        found = read_faults(log_path(site.logs, log_name(version))) if version else []
    reports = {(report.game, report.hand_number, report.move): report for report in found}

    def explained(fault: queries.FaultView) -> ExplainedFault:
        view = ExplainedFault(*structs.astuple(fault))
        if report := reports.get((fault.game, fault.hand_number, fault.move)):
            view.detail, view.output, view.request = report.detail, report.output, report.request
        return view

    return Page([*map(explained, page.items)], page.next)
