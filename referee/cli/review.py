"""`pikk review`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from referee.cli.options import bot_memory_option, startup_option
from referee.errors import BadInput

if TYPE_CHECKING:
    from referee.report.record_file import RecordFile

_MOST_INSTANCES = 4


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--bot", metavar="NAME", help="Whose decisions to review.  [required]")
@click.option(
    "--game",
    "named",
    multiple=True,
    metavar="GAME",
    help="A game's id, or its number. Repeat it for several.",
)
@click.option(
    "--games",
    "most",
    type=click.IntRange(1),
    metavar="N",
    help="Review the bot's N worst games.  [default: as many as have 120 hands in all]",
)
@click.option("--seat", type=click.IntRange(0, 3), metavar="N", help="Only this seat, and not its partner.")
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="Mistakes to print."
)
@click.option("--reviewer", default="search", show_default=True, metavar="BOT", help="The bot that judges.")
@startup_option
@bot_memory_option
@click.option("--json", "as_json", is_flag=True, help="Print every mistake as JSON.")
def review(
    file: Path,
    bot: str | None,
    named: tuple[str, ...],
    most: int | None,
    seat: int | None,
    top: int,
    reviewer: str,
    startup_seconds: int | None,
    bot_memory_mb: int,
    as_json: bool,
) -> None:
    """List a bot's costliest decisions, each with a better move.

    Each decision in FILE is judged from what that seat knew. Afterwards, pikk replay marks the mistakes.
    """
    import json
    import shlex
    from contextlib import closing
    from secrets import token_hex
    from tempfile import TemporaryDirectory

    import msgspec
    from rich.console import Console

    from referee.cli.progress import progress
    from referee.hosting.conditions import check_startup
    from referee.hosting.cores import usable_cores
    from referee.hosting.machine import Machine
    from referee.local.contestants import parse_contestant
    from referee.local.review.judging import review_game
    from referee.local.review.mistakes import costliest_first, points_lost
    from referee.local.review.reviewer import Reviewer
    from referee.local.review.store import save_reviews
    from referee.report.record_file import RecordFile
    from referee.report.review import ReviewReport, review_lines
    from referee.report.terminal import say

    judge, patience = parse_contestant(reviewer), check_startup(startup_seconds)
    records = RecordFile(file)
    bot = records.known_bot(bot)
    numbers = _choose_games(records, bot, named, most, seat)
    notes, reviews, ids, unsaved = Console(stderr=True), [], [], None
    if not named and len(numbers) < len(records.bots[bot]):
        share = f"the worst {len(numbers):,} of the {len(records.bots[bot]):,} games of {bot}"
        say(notes, f"Reviewing {share}. Choose others with --games N or --game GAME.")
    with (
        TemporaryDirectory(prefix="pikk-review-") as folder,
        closing(Machine(Path(folder), token_hex(8), bot_memory_mb)) as machine,
        closing(Reviewer(judge, machine, patience, min(usable_cores(), _MOST_INSTANCES))) as asked,
        progress(len(numbers)) as show,
    ):
        for done, number in enumerate(numbers, 1):
            record = records.checked(number)
            seats = [at for at, name in enumerate(record.seats) if name == bot and seat in (None, at)]
            found = review_game(record, seats, judge.name, asked.values)
            reviews += found
            ids.append(record.id)
            try:
                save_reviews(file, record, found)
            except OSError as error:
                unsaved = f"The replay will show no marks: cannot write {error.filename} ({error.strerror})."
            show(done, "reviewed")

    mistakes, decisions = costliest_first(reviews), sum(found.decisions for found in reviews)
    report = ReviewReport(
        bot, judge.name, ids, len(records.bots[bot]), decisions, points_lost(mistakes), mistakes
    )
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(report), indent=2))
    else:
        console = Console()
        for line in review_lines(report, numbers, top):
            say(console, line)
        if mistakes and not unsaved:
            worst = numbers[ids.index(mistakes[0].game)]
            say(console, f"To see them at the table: pikk replay {shlex.quote(str(file))} {worst}")
    if unsaved:
        say(notes, unsaved)


def _choose_games(
    records: "RecordFile", bot: str, named: tuple[str, ...], most: int | None, seat: int | None
) -> list[int]:
    """Each is checked now, so that a wrong record does not end a long review halfway."""
    from referee.report.review import worst_games

    if named and most:
        raise BadInput("Give either --game or --games, and not both.")
    numbers = list(dict.fromkeys(map(records.find, named))) or worst_games(records, bot, most, seat)
    where = "" if seat is None else f" in seat {seat}"
    for number in numbers:
        seats = records.checked(number).seats
        if bot not in (seats if seat is None else seats[seat : seat + 1]):
            raise BadInput(f"{bot} did not play{where} in game {number} of {records.path}: choose another.")
    if not numbers:
        raise BadInput(f"{bot} played no hand{where} in {records.path}, so there is nothing to review.")
    return numbers
