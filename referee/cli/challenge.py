"""`pikk challenge`"""

import click

from referee.cli.options import site_options


@click.command()
@click.argument("bot")
@click.argument("opponent")
@click.option("--version", type=int, help="The version of BOT.  [default: the newest]")
@click.option("--opponent-version", type=int, help="The version of OPPONENT.")
@click.option("--sets", type=int, help="How many sets to play, at most 50.  [default: 10]")
@click.option("--ladder", type=int, help="The number of the ladder whose house rules apply.")
@site_options
def challenge(server: str, token: str, **fields: str | int | None) -> None:
    """Play a short unrated match on a site, and wait for its result.

    BOT is one of your team's bots on the site. OPPONENT is a sample bot, another team's bot that is on a
    ladder, or one of your own. If it is BOT again, BOT plays its previous version.
    """
    from referee.cli.challenge_client import ChallengeClient
    from referee.errors import Conflict

    client = ChallengeClient(server, token)
    made = client.challenge(fields)
    click.echo(f"{made.name} is being played: {client.page_of_league(made.id)}", err=True)
    result = client.result(made.id)
    click.echo(f"{result.name}: won {result.wins}, drawn {result.draws}, lost {result.losses}.")
    if result.status == "cancelled":
        raise Conflict("The challenge was cancelled before its end. The organiser can see why.")
