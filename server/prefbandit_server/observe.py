"""Metrics and logs. Neither holds a token, a respondent's name or any text of a study."""

import json
import logging
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)


class Metrics:
    def __init__(self, studies_in_memory: Callable[[], float]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        calls = Counter("prefbandit_calls", "Calls ended.", ["method", "code"], registry=registry)
        seconds = Histogram(
            "prefbandit_call_seconds",
            "Time to serve a call.",
            ["method"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._calls, self._seconds = cache(calls.labels), cache(seconds.labels)
        self.in_flight = Gauge(
            "prefbandit_calls_in_flight", "Calls being served.", registry=registry
        )
        self.database_up = Gauge(
            "prefbandit_database_up", "1 if the database passed its last check.", registry=registry
        )
        Gauge(
            "prefbandit_studies_in_memory", "Studies that need no rebuilding.", registry=registry
        ).set_function(studies_in_memory)

    def count(self, method: str, code: str, seconds: float) -> None:
        self._calls(method, code).inc()
        self._seconds(method).observe(seconds)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_to_stderr(level: str) -> None:
    """Other libraries stay at `warning`: below that, they may quote requests."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("prefbandit_server").setLevel(level.upper())
