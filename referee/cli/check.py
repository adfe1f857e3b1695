"""`pikk check`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from referee.cli.options import bot_memory_option

if TYPE_CHECKING:
    from referee.conformance.findings import Finding
    from referee.conformance.trial import Trial

_URL_STARTUP_SECONDS = 3
_FAILURES_IN_FULL = 3
_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red"}
_LOG = "bot"


@click.command()
@click.argument("bot")
@click.option("--deadline-ms", type=int, help="Time for each reply.  [default: 500]")
@click.option(
    "--startup-seconds",
    type=int,
    help=f"How long the bot may take to come up.  [default: 30, or {_URL_STARTUP_SECONDS} for a URL]",
)
@bot_memory_option
@click.option("--json", "as_json", is_flag=True, help="Print the steps as JSON.")
def check(
    bot: str, deadline_ms: int | None, startup_seconds: int | None, bot_memory_mb: int, as_json: bool
) -> None:
    """Test that a bot keeps to the protocol, and say what to fix.

    BOT is a Python file, a URL, cmd:COMMAND for a server that listens on $PORT, docker:IMAGE or a sample
    bot. It plays a hand and some awkward positions at each table size that it declares, as it would to
    qualify on a site. The exit status is 1 if a step fails.
    """
    import tempfile
    from contextlib import closing
    from secrets import token_hex

    from referee.conformance.findings import finding_of
    from referee.conformance.trial import Step, try_bot
    from referee.errors import BotDown
    from referee.hosting.arguments import parse_source, split_name
    from referee.hosting.conditions import Conditions, check_startup
    from referee.hosting.machine import Machine
    from referee.league.settings import check_settings

    settings = check_settings({}, deadline_ms=deadline_ms)
    source = parse_source(split_name(bot)[1])
    if startup_seconds is None and not source.hosted:
        startup_seconds = _URL_STARTUP_SECONDS
    conditions = Conditions(settings.rules, settings.deadline_ms, check_startup(startup_seconds), trial=True)
    findings: list[Finding] = []

    with (
        tempfile.TemporaryDirectory(prefix="pikk-check-") as folder,
        closing(Machine(Path(folder), token_hex(8), bot_memory_mb)) as machine,
    ):

        def on_step(step: Step) -> None:
            findings.append(finding_of(step, source, machine.unsent_log(_LOG) if step.problem else b""))
            if not as_json:
                _show(findings[-1], in_full=_count(findings, "fail") <= _FAILURES_IN_FULL)

        trial = try_bot(source, _LOG, conditions, machine, on_step=on_step, go_on=True)

    if as_json:
        _show_json(trial, findings, settings.deadline_ms)
    if trial.failure:
        failures = _count(findings, "fail")
        more = "; --json has the request of each" if failures > _FAILURES_IN_FULL and not as_json else ""
        if not trial.info:
            raise BotDown(f"The check failed at its first step: {findings[0].detail}")
        raise BotDown(f"The bot failed {failures} of {len(findings)} steps{more}.")
    if not as_json:
        warnings = _count(findings, "warn")
        click.echo(f"\nThe bot passed{f', with a warning on {warnings} of its steps' if warnings else ''}.")


def _count(findings: "list[Finding]", result: str) -> int:
    return sum(finding.result == result for finding in findings)


def _show(finding: "Finding", in_full: bool) -> None:
    click.echo(f"{click.style(finding.result.upper(), fg=_COLOURS[finding.result])}  {finding.title}")
    lines = [finding.detail] if finding.detail else []
    if in_full and finding.result == "fail":
        if finding.output:
            lines += ["Its last output:", *(f"  | {line}" for line in finding.output)]
        if finding.start:
            lines += ["To start it on port 8080, in another terminal:", f"  {finding.start}"]
        lines += ["To repeat the request:", f"  {finding.curl}"]
    for line in lines:
        click.echo(f"      {line}")


def _show_json(trial: "Trial", findings: "list[Finding]", deadline_ms: int) -> None:
    import json
    import statistics

    import msgspec

    times = [seconds * 1000 for seconds in trial.seconds]
    report = {
        "passed": not trial.failure,
        "info": trial.info,
        "deadline_ms": deadline_ms,
        "median_ms": round(statistics.median(times), 3) if times else None,
        "slowest_ms": round(max(times), 3) if times else None,
        "steps": findings,
    }
    # This encoder writes ASCII alone, so not even the bot's name can steer a terminal.
    click.echo(json.dumps(msgspec.to_builtins(report), indent=2))
