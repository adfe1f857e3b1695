"""Shows an author the first faults of a bot, each with what it printed and a way to repeat it."""

from typing import TYPE_CHECKING

import click

from referee.conformance.findings import printable
from referee.conformance.repeating import curl_command, start_command
from referee.hosting.fault_file import first_of_each_cause, read_faults
from referee.hosting.log import log_path

if TYPE_CHECKING:
    from referee.local.league import LocalLeague

CAUSES_SHOWN = 3


def explanation(output: list[str], start: str | None, curl: str | None) -> list[str]:
    lines = ["Its last output:", *(f"  | {line}" for line in output)] if output else []
    if output and output[-1].endswith("BdbQuit"):
        lines.append("To stop at a breakpoint(), add --debug to pikk check or pikk duel.")
    if start:
        lines += ["To start it on port 8080, in another terminal:", f"  {start}"]
    return [*lines, "To repeat the request:", f"  {curl}"]


def fault_text(league: "LocalLeague", logs_are_kept: bool = True) -> str:
    """Nothing if no bot made a fault."""
    lines = []
    for entrant in league.planner.plan.entrants:
        if not (faults := league.faults.get(entrant.name)):
            continue
        source, log = entrant.source, log_path(league.folder.path / "logs", entrant.name)
        causes = first_of_each_cause([report for report in read_faults(log) if report.game in faults])
        count = faults.total()
        lines += ["", f"{entrant.name} made {count:,} {'fault' if count == 1 else 'faults'}."]
        for report in causes[:CAUSES_SHOWN]:
            lines.append(f"  In {report.place}, on POST /{report.question}, {report.kind}: {report.detail}.")
            curl = curl_command(source, (report.question, report.request.encode()), with_secrets=False)
            lines += [
                f"    {line}" for line in explanation(report.output.splitlines(), start_command(source), curl)
            ]
            if not source.hosted and source.shown != source.value:
                lines.append("    Add the login or the query of its URL, which is left out here.")
        if len(causes) > CAUSES_SHOWN:
            lines.append(f"  These are the first {CAUSES_SHOWN} of {len(causes)} different causes.")
        if logs_are_kept and log.exists():
            lines.append(f"  Its log is {log}")
    return "".join(f"{printable(line)}\n" for line in lines)


def show_faults(text: str, as_json: bool) -> None:
    click.echo(text, nl=False, err=as_json)
