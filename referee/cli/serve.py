"""`pikk serve`"""

import gc
from pathlib import Path
from typing import Any

import click

from referee.cli.options import (
    data_option,
    database_url,
    local_executor,
    log_option,
    machine_options,
    need_cluster,
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to let other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@data_option
@machine_options
@click.option(
    "--behind-proxy", is_flag=True, help="Believe X-Forwarded-For and X-Forwarded-Proto from the proxy."
)
@click.option(
    "--proxy",
    multiple=True,
    envvar="PIKK_PROXY",
    metavar="ADDRESS",
    help="With --behind-proxy, the proxy's address or network. May be repeated.  [default: this machine]",
)
@log_option
def serve(
    host: str,
    port: int,
    data: Path,
    behind_proxy: bool,
    proxy: tuple[str, ...],
    log_format: str | None,
    **machine: Any,
) -> None:
    """Run the site, its API and its workers.

    PIKK_ADMIN_TOKEN, if it is set, is the organiser's token. With PIKK_DATABASE_URL the site is stored in
    PostgreSQL, and with PIKK_BROKER_URL its leagues are played by pikk worker.
    """
    import logging
    import os
    import signal
    from contextlib import ExitStack, closing

    from referee.cli.logs import start_logging
    from referee.hosting.readiness import examine
    from referee.hosting.remote import in_container
    from referee.service.lifecycle import background_work
    from referee.service.monitoring import new_worker_token
    from referee.service.people.access import organiser_at_start
    from referee.service.site import Site
    from referee.store.folder import check_database, sole_use
    from referee.web.app import create_app
    from referee.web.proxies import proxy_networks
    from referee.web.server import listen, network_address, server_for

    start_logging(log_format)
    log = logging.getLogger(__name__)
    proxies = proxy_networks(proxy) if behind_proxy else []
    if proxy and not behind_proxy:
        log.warning("--proxy and PIKK_PROXY have no effect without --behind-proxy.")
    check_database(data, database_url(), may_be_new=True)
    # Waitress stops cleanly on KeyboardInterrupt.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        port = listener.getsockname()[1]
        shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = f"http://{shown}:{port}"
        shared = f"http://{ip}:{port}" if host == "0.0.0.0" and (ip := network_address()) else None

        stack.enter_context(sole_use(data))
        site = stack.enter_context(closing(Site(data, database_url())))
        workers, cluster = local_executor(data, site.label, **machine), None
        readiness = examine(**machine)
        if broker := os.environ.get("PIKK_BROKER_URL"):
            need_cluster()
            from referee.execution.cluster.executor import Cluster

            for_workers = os.environ.get("PIKK_SERVER") or shared or address
            cluster = Cluster(broker, workers.machine, for_workers, new_worker_token(site))
            stack.callback(cluster.close)
        stack.enter_context(background_work(site, workers, cluster))

        server = server_for(create_app(site), listener, proxies)
        tokens = organiser_at_start(site, os.environ.get("PIKK_ADMIN_TOKEN"))
        if tokens.given_is_revoked:
            log.warning(
                "PIKK_ADMIN_TOKEN is ignored, because that token was reset or replaced. "
                "The newer token still works. Remove the variable, or give it a new value."
            )
        click.echo(f"Pikk is at {address}\nOrganiser's sign-in link: {address}/sign-in/{tokens.link}")
        if tokens.made:
            click.echo(f"Organiser's API token, shown only this once: {tokens.made}")
        if shared and not in_container():
            click.echo(
                f"Other machines reach it at {shared}. Sign in there, and your links will work for them."
            )
        if not readiness.containers:
            click.echo("This site cannot take containers or Python source. Sample bots and URLs still play.")
        for check in readiness.checks:
            if check.status == ("warning" if readiness.containers else "missing"):
                click.echo(f"{check.detail} {check.remedy}")
        gc.freeze()  # or each full collection walks all the libraries, and holds up a page for 0.1 s
        server.run()
