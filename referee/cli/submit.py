"""`pikk submit`"""

import click

from referee.cli.options import site_options


@click.command()
@click.argument("source")
@click.option(
    "--name", help="The bot's name. The same name again makes a new version.  [default: from SOURCE]"
)
@site_options
@click.option("--team", help="For the organiser: the team whose bot this is.")
def submit(source: str, name: str | None, server: str, token: str, team: str | None) -> None:
    """Send a bot to a site, and wait for its verdict.

    SOURCE is a folder with bot.py or a Dockerfile; a Python file, a program, a zip or a saved image;
    docker:IMAGE; a URL; or a sample bot. With a Dockerfile or a requirements.txt, an image is built on
    this machine.
    """
    import tempfile
    from pathlib import Path

    from referee.cli.client import Client
    from referee.cli.packing import pack, submitted_source
    from referee.errors import BadInput, BotDown
    from referee.hosting.arguments import default_name
    from referee.validation import check_name

    named = submitted_source(source)
    name = check_name(default_name(named, exact=False) if name is None else name)
    bot = {"name": name} | ({"team": team} if team else {})
    client = Client(server, token)
    site = client.upload_terms()
    if named.kind in ("url", "sample"):
        submitted = client.submit(bot | {named.kind: named.value})
    elif not site.platform:
        raise BadInput(site.reason)
    else:
        client.check_owner(name)
        with tempfile.TemporaryDirectory(prefix="pikk-submit-") as scratch:
            file = pack(source, site.platform, Path(scratch), not client.on_loopback, site.packages)
            if not file:
                submitted = client.submit(bot | {"image": source.removeprefix("docker:")})
            elif (size := file.stat().st_size) > site.max_bytes:
                raise BadInput(
                    f"The bot takes {size / 1e6:,.0f} MB, and the site's limit is {site.max_bytes / 1e6:,.0f} MB."
                )
            else:
                submitted = client.upload(bot, file)

    version = f"Version {submitted.version} of {submitted.name}"
    if submitted.warning:
        click.echo(submitted.warning, err=True)
    click.echo(f"{version} is playing its qualifying game.", err=True)
    verdict = client.verdict(submitted)
    if verdict.status != "ready":
        raise BotDown(f"{version} is rejected. {verdict.reason}")
    click.echo(f"{version} is ready: {client.page_of(submitted.name)}")
