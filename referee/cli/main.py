"""The `pikk` command. A command's file imports the heavy parts only when it runs, so that help is instant."""

import io
import os
import sys

import click

from referee.cli.backup import backup
from referee.cli.challenge import challenge
from referee.cli.check import check
from referee.cli.doctor import doctor
from referee.cli.duel import duel
from referee.cli.export import export
from referee.cli.init import init
from referee.cli.league import league
from referee.cli.move_database import move_database
from referee.cli.play import play
from referee.cli.rate import rate
from referee.cli.replay import replay
from referee.cli.reset_token import reset_token
from referee.cli.review import review
from referee.cli.serve import serve
from referee.cli.submit import submit
from referee.cli.verify import verify
from referee.cli.worker import worker
from referee.errors import PikkError


@click.group(
    commands=[
        init,
        check,
        league,
        rate,
        verify,
        duel,
        replay,
        review,
        play,
        export,
        doctor,
        serve,
        submit,
        challenge,
        worker,
        backup,
        reset_token,
        move_database,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pikk")
def pikk() -> None:
    """Tournaments for bots that play Spades."""


def main() -> None:
    # The ratings' matrices are small. Idle BLAS threads would only take CPU from the bots.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform != "win32":
        import resource

        # Each warm seat and each viewer holds a file, and the usual limit is as low as 256.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        sys.exit(pikk(prog_name="pikk", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("Stopped.", 130)
    except PikkError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"Cannot use {error.filename}: {error.strerror}." if error.filename else f"{error}.", 1)


def _fail(sentence: str, status: int) -> None:
    click.echo("".join(letter if letter.isprintable() else " " for letter in sentence), err=True)
    sys.exit(status)
