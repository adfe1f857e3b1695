"""`pikk serve`"""

from pathlib import Path
from typing import Any

import click

from referee.cli.options import data_option, machine_options, machine_workers


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to let other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@data_option
@machine_options
@click.option(
    "--behind-proxy", is_flag=True, help="Trust X-Forwarded-For and X-Forwarded-Proto from one proxy."
)
def serve(host: str, port: int, data: Path, behind_proxy: bool, **machine: Any) -> None:
    """Run the site, its API and its workers.

    PIKK_ADMIN_TOKEN, if it is set, is the organiser's token.
    """
    import logging
    import os
    import signal
    from contextlib import closing

    from referee.hosting.remote import in_container
    from referee.service.access import organiser_at_start
    from referee.service.background.staff import sole_use, staffed
    from referee.service.site import Site
    from referee.web.app import create_app
    from referee.web.server import listen, network_address, server_for

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with (
        listen(host, port) as listener,
        closing(Site(data)) as site,
        sole_use(site),
        staffed(site, machine_workers(data, site.label, **machine)),
    ):
        token, link = organiser_at_start(site, os.environ.get("PIKK_ADMIN_TOKEN"))
        server = server_for(create_app(site), listener, behind_proxy)
        shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = f"http://{shown}:{listener.getsockname()[1]}"
        # Waitress stops cleanly on KeyboardInterrupt.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        click.echo(f"Pikk is at {address}\nOrganiser's sign-in link: {address}/sign-in/{link}")
        if token:
            click.echo(f"Organiser's API token, shown only this once: {token}")
        if host == "0.0.0.0" and not in_container() and (shared := network_address()):
            click.echo(
                f"Other machines reach it at {shared}. Sign in there, and the links you make will work for them."
            )
        server.run()
