"""Routes for an orchestrator and for Prometheus."""

import time
from collections.abc import Iterator, Mapping

from flask import Blueprint, Flask, Response, current_app, g, request
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from indexer.access.monitoring import Monitor
from indexer.library import Library
from indexer.operations.services import check_services
from indexer.site.receivers import backlogs
from webui.context import site
from webui.identity import public, require_admin

blueprint = Blueprint("operations", __name__)


@blueprint.get("/healthz")
@public
def health() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/readyz")
@public
def readiness() -> tuple[dict[str, str], int]:
    # A problem's text may name an inner address, so only the log gets it.
    problems = check_services(site().library)
    for service, problem in problems.items():
        if problem:
            current_app.logger.warning("The %s is failing: %s", service, problem)
    states = {service: "failing" if problem else "ok" for service, problem in problems.items()}
    return states, 503 if any(problems.values()) else 200


@blueprint.get("/metrics")
def metrics() -> Response:
    require_admin()
    registry = current_app.extensions["prometheus"]
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


def install(app: Flask, library: Library) -> None:
    registry = app.extensions["prometheus"] = CollectorRegistry()
    registry.register(_LibraryCollector(library))
    ProcessCollector(registry=registry)
    seconds = Histogram(
        "tagrank_request_duration_seconds",
        "Time taken to answer a request.",
        ["method", "route", "status"],
        registry=registry,
    )

    @app.before_request
    def start_clock() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def observe(response: Response) -> Response:
        # Labels come from the routes alone, so that a client cannot invent series.
        labels = (request.method, request.url_rule.rule) if request.url_rule else ("", "unmatched")
        seconds.labels(*labels, response.status_code).observe(time.perf_counter() - g.started)
        return response

    app.register_blueprint(blueprint)


class _LibraryCollector(Collector):
    """Reads the catalog at each scrape, so the figures include every worker's doings."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def collect(self) -> Iterator[GaugeMetricFamily]:
        up = {name: not problem for name, problem in check_services(self._library).items()}
        yield _labelled("tagrank_service_up", "1 if the service answers.", "service", up)
        status = Monitor(self._library, None).status()
        yield GaugeMetricFamily("tagrank_photos", "Photos in the library.", status.photos)
        yield GaugeMetricFamily("tagrank_photos_waiting", "Photos not yet tagged.", status.waiting)
        yield GaugeMetricFamily("tagrank_failures", "Files that were set aside.", status.failed)
        yield _labelled("tagrank_jobs", "Waiting jobs.", "stage", status.queue)
        held = backlogs(self._library).items()
        sizes = {name: each.size for name, each in held}
        ages = {name: each.seconds for name, each in held if each.seconds is not None}
        failing = {name: each.error is not None for name, each in held}
        yield _labelled("tagrank_site_waiting", "Items that wait for it.", "part", sizes)
        yield _labelled("tagrank_site_waiting_seconds", "The longest such wait.", "part", ages)
        yield _labelled("tagrank_site_failing", "1 if the last try failed.", "part", failing)


def _labelled(name: str, about: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
