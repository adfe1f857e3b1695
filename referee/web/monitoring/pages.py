"""The workers' page, the metrics, and the one address that a worker's token opens."""

from collections.abc import Iterator

from flask import Blueprint, Response, render_template, request, send_file
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from referee.service import monitoring
from referee.web.auth import actor, site

blueprint = Blueprint("operations", __name__)


@blueprint.get("/workers")
def workers() -> str:
    return render_template("monitoring/workers.html", now=monitoring.get_operations(site(), actor()))


@blueprint.post("/workers")
def metrics_token() -> str:
    token = monitoring.new_metrics_token(site(), actor())
    return render_template(
        "monitoring/workers.html", now=monitoring.get_operations(site(), actor()), token=token
    )


@blueprint.get("/worker/uploads/<name>")
def upload(name: str) -> Response:
    path = monitoring.upload_for_worker(site(), request.headers.get("Pikk-Worker-Token", ""), name)
    return send_file(path, "application/octet-stream")


@blueprint.get("/metrics")
def metrics() -> Response:
    token = request.headers.get("Authorization", "").partition(" ")[2]
    registry = CollectorRegistry()
    registry.register(_Metrics(monitoring.operations_for_metrics(site(), actor(), token)))
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _Metrics(Collector):
    def __init__(self, now: monitoring.Operations) -> None:
        self._now = now

    def collect(self) -> Iterator[Metric]:
        now = self._now
        for name, meaning, value in (
            ("workers", "Workers that are in touch.", len(now.workers)),
            ("slots", "Batches that can be in play at once.", sum(worker.slots for worker in now.workers)),
            ("batches_in_play", "Batches that are out.", sum(league.batches_in_play for league in now.queue)),
            (
                "games_left",
                "Games that running and paused leagues still need.",
                sum(q.games_left for q in now.queue),
            ),
            (
                "leagues_paused",
                "Leagues that are paused.",
                sum(league.status == "paused" for league in now.queue),
            ),
            ("versions_checking", "Versions that await their verdict.", now.versions_checking),
            ("storage_trouble", "1 while the disk is full or the database is away.", bool(site().trouble)),
        ):
            yield GaugeMetricFamily(f"pikk_{name}", meaning, value)
        yield CounterMetricFamily(
            "pikk_sets", "Sets that were played and counted.", now.counts.get("sets", 0)
        )
        batches = CounterMetricFamily("pikk_batches", "Batches, by how they ended.", labels=["outcome"])
        for outcome in ("played", "failed", "cut_short"):
            batches.add_metric([outcome], now.counts.get(outcome, 0))
        yield batches
