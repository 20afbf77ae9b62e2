"""OpenTelemetry spans. The gateway or the caller samples; an unsampled request costs nothing."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import propagate, trace

from arcdock.kernel.tracing import is_traced

_tracer = trace.get_tracer("arcdock")
_UNTRACED = nullcontext()


def export_traces(service: str, otlp_endpoint: str) -> None:
    # Imported here: the SDK costs memory in every process that has no collector.
    from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": f"arcdock-{service}"}))
    exporter = OTLPSpanExporter(otlp_endpoint, insecure=True, timeout=2)
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=1000))
    trace.set_tracer_provider(provider)


def continued(name: str, headers: Mapping[str, str] | None) -> AbstractContextManager[None]:
    """A span under the one that sent these headers, if that is being recorded."""
    if headers and headers.get("traceparent", "").endswith(("-01", "-03")):
        return _span(name, headers)
    return _UNTRACED


def step(name: str) -> AbstractContextManager[None]:
    """A span under the current one, if that is being recorded."""
    return _span(name, None) if is_traced.get() else _UNTRACED


@contextmanager
def _span(name: str, headers: Mapping[str, str] | None) -> Iterator[None]:
    parent = propagate.extract(headers) if headers else None
    kind = trace.SpanKind.SERVER if headers else trace.SpanKind.INTERNAL
    with _tracer.start_as_current_span(
        name, parent, kind, record_exception=False, set_status_on_exception=False
    ) as span:
        token = is_traced.set(span.is_recording())
        try:
            yield
        # Only the error's type is recorded: its text may quote a crate, which no erasure could take
        # back.
        except Exception as error:
            span.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise
        finally:
            is_traced.reset(token)


def annotate(**attributes: str) -> None:
    if is_traced.get():
        trace.get_current_span().set_attributes(attributes)


def trace_headers() -> dict[str, str]:
    """What a call or a message must carry for the trace to go on."""
    headers: dict[str, str] = {}
    if is_traced.get():
        propagate.inject(headers)
    return headers
