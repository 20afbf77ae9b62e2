"""Logs as JSON lines on standard error, with the ids of the work at hand."""

import logging

import structlog

from arcdock.telemetry.traces import annotate


def configure_logs(service: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[
                lambda _logger, _method, line: {**line, "service": service},
                structlog.contextvars.merge_contextvars,
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ExtraAdder(),
                structlog.processors.TimeStamper("iso"),
                structlog.processors.format_exc_info,
            ],
            processor=structlog.processors.JSONRenderer(),
        )
    )
    number = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(handlers=[handler], level=max(logging.INFO, number), force=True)
    logging.getLogger("arcdock").setLevel(number)
    logging.getLogger("httpx").setLevel(logging.WARNING)


def about(**ids: str | None) -> None:
    """Adds ids to this task's further log lines, and to its span."""
    known = {name: value[:200] for name, value in ids.items() if value}
    structlog.contextvars.bind_contextvars(**known)
    annotate(**known)
