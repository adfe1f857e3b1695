"""`pikk check`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from referee.cli.options import bot_memory_option, debug_option

if TYPE_CHECKING:
    from referee.conformance.findings import Finding
    from referee.conformance.trial import Trial
    from referee.hosting.sources import Source

_URL_STARTUP_SECONDS = 3
_OUTPUT_SECONDS = 0.05
"""A traceback may arrive after the reply."""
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
@debug_option
@click.option("--sandbox", is_flag=True, help="Pack it as pikk submit would, and run it as a site would.")
@click.option("--json", "as_json", is_flag=True, help="Print the steps as JSON.")
def check(
    bot: str,
    deadline_ms: int | None,
    startup_seconds: int | None,
    bot_memory_mb: int,
    debug: bool,
    sandbox: bool,
    as_json: bool,
) -> None:
    """Test that a bot keeps to the protocol, and say what to fix.

    BOT is a Python file or its folder, a URL, a program or cmd:COMMAND that listens on $PORT, docker:IMAGE
    or a sample bot. It plays a hand and some awkward positions at each table size that it declares, as it
    would to qualify on a site. The exit status is 1 if a step fails.
    """
    import tempfile
    import time
    from contextlib import ExitStack, closing
    from secrets import token_hex

    from msgspec import structs

    from referee.cli.faults import CAUSES_SHOWN
    from referee.cli.terminal import lent_terminal
    from referee.conformance.findings import finding_of
    from referee.conformance.trial import Step, try_bot
    from referee.errors import BotDown
    from referee.hosting.arguments import parse_source, split_name
    from referee.hosting.conditions import Conditions, check_startup
    from referee.hosting.machine import Machine
    from referee.league.settings import check_settings
    from referee.table.fault_report import cause_of

    settings = check_settings({}, deadline_ms=deadline_ms)
    findings: list[Finding] = []
    causes: list[tuple[str, ...]] = []

    def add(finding: "Finding", in_full: bool = False) -> None:
        findings.append(finding)
        if in_full or not as_json:
            _show(finding, in_full, err=as_json)

    def on_step(step: Step) -> None:
        if not step.problem:
            if not (debug and step.about_pace):
                add(finding_of(step, source, b""))
            return
        time.sleep(_OUTPUT_SECONDS * source.hosted)
        finding = finding_of(step, source, machine.unsent_log(_LOG))
        question = step.request[0] if step.request else ""
        cause = cause_of(question, step.fault or "", step.cause, "\n".join(finding.output))
        if new := cause not in causes:
            causes.append(cause)
        add(finding, in_full=new and len(causes) <= CAUSES_SHOWN)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pikk-check-")))
        text = split_name(bot)[1]
        source = structs.replace(_as_on_a_site(text, folder) if sandbox else parse_source(text), debug=debug)
        if startup_seconds is None and not source.hosted:
            startup_seconds = _URL_STARTUP_SECONDS
        conditions = Conditions(
            settings.rules, settings.deadline_ms, check_startup(startup_seconds), trial=True
        )
        if debug:
            stack.enter_context(lent_terminal())
        if source.environment and not as_json:
            click.echo(f"The bot runs on {source.environment}.")
        machine = stack.enter_context(closing(Machine(folder, token_hex(8), bot_memory_mb)))
        if source.kind == "code":
            stack.callback(machine.keep_only_images, [])
        trial = try_bot(source, _LOG, conditions, machine, on_step=on_step, go_on=True)
    if not trial.failure and (warning := _missing_on_a_site(source)):
        on_step(Step("It imports only what a site has", warning=warning))

    if as_json:
        _show_json(trial, findings, settings.deadline_ms)
    if trial.failure:
        failures = _count(findings, "fail")
        more = "; --json has the request of each" if len(causes) > CAUSES_SHOWN and not as_json else ""
        if not trial.info:
            raise BotDown(f"The check failed at its first step: {findings[0].detail}")
        raise BotDown(f"The bot failed {failures} of {len(findings)} steps{more}.")
    if not as_json:
        warnings = _count(findings, "warn")
        click.echo(f"\nThe bot passed{f', with a warning on {warnings} of its steps' if warnings else ''}.")


def _as_on_a_site(text: str, folder: Path) -> "Source":
    """Python source is stored in `folder`, as a site stores an upload."""
    import hashlib

    from referee.cli.packing import image_or_file, submitted_source
    from referee.hosting.arguments import parse_source
    from referee.hosting.containers.engine import architecture
    from referee.hosting.kit_files import runtime_packages
    from referee.hosting.sources import Source
    from referee.hosting.uploads.kinds import kind_of

    if not submitted_source(text).is_file:
        return parse_source(text)
    made = image_or_file(Path(text), f"linux/{architecture()}", folder, runtime_packages())
    if isinstance(made, str):
        return parse_source(f"docker:{made}")
    content = made.read_bytes()
    (upload := folder / "uploads" / hashlib.sha256(content).hexdigest()).parent.mkdir()
    upload.write_bytes(content)
    return Source(kind_of(upload), upload.name)


def _missing_on_a_site(source: "Source") -> str | None:
    from referee.hosting.kit_files import LIBRARIES, THEIR_NEEDS, lacking_sentence
    from referee.local.bot_files import BotFiles

    builds_an_image = any(
        (source.working_folder / name).exists() for name in ("requirements.txt", "Dockerfile")
    )
    if source.kind != "python" or builds_an_image:
        return None
    missing = BotFiles(source).imported_packages - {*LIBRARIES, *THEIR_NEEDS}
    return lacking_sentence(sorted(missing)) if missing else None


def _count(findings: "list[Finding]", result: str) -> int:
    return sum(finding.result == result for finding in findings)


def _show(finding: "Finding", in_full: bool, err: bool) -> None:
    from referee.cli.faults import explanation

    click.echo(
        f"{click.style(finding.result.upper(), fg=_COLOURS[finding.result])}  {finding.title}", err=err
    )
    lines = [finding.detail] if finding.detail else []
    for line in lines + (explanation(finding.output, finding.start, finding.curl) if in_full else []):
        click.echo(f"      {line}", err=err)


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
