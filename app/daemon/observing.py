"""Logs and metrics. They hold ids and counts, and no names: `forget` cannot reach them."""

import logging
import sys

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

log = structlog.stdlib.get_logger("saccade")


def log_as_json() -> None:
    """One object a line on stderr, from the daemon and its libraries alike."""
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        [*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            structlog.processors.JSONRenderer(), foreign_pre_chain=stamps
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("saccade").setLevel(logging.INFO)
    logging.captureWarnings(True)


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Histogram(
            "saccade_request_seconds", "Time to answer", ["route", "status"], registry=own
        )
        self.jobs = Gauge("saccade_jobs", "Files, uploads and streams", ["state"], registry=own)
        self.learned = Counter("saccade_learned_seconds", "Signal learned", registry=own)
        self.streams = Gauge("saccade_streams", "Open streams", registry=own)
        self.streamed = Counter("saccade_streamed_seconds", "Signal streamed", registry=own)
        self.backup = Gauge("saccade_backup_timestamp_seconds", "The last backup", registry=own)
