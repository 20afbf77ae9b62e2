"""What the protos cannot say of a route, as its bodies cross the gateway as bytes."""

from dataclasses import dataclass, field

from arcdock.gitsync import http as gitsync_http
from arcdock.harvest.attention.rpc import DismissBody
from arcdock.harvest.harvests import http as harvest_http
from arcdock.ingest.access.rpc import RevocationBody
from arcdock.ingest.arcs import http as ingest_http
from arcdock.rpc.bodies import FILE, JSON, NDJSON, ReasonBody
from arcdock.v1 import (
    access_pb2,
    arc_pb2,
    attention_pb2,
    catalog_pb2,
    gitsync_pb2,
    harvest_pb2,
    history_pb2,
    http_pb2,
    ingest_pb2,
)
from protos.openapi import bodies


@dataclass(frozen=True)
class Operation:
    # A message class, a list of one, a schema for each media type, or None for 204.
    reply: object
    # Gives the schema of the body.
    body: object = None
    media_type: str = JSON
    body_is_optional: bool = False
    # Statuses besides those that follow from the route's shape.
    also: tuple[int, ...] = ()
    # Each with the field of the request that it fills.
    headers: dict[str, object] = field(default_factory=dict)
    is_conditional: bool = False
    required_in_query: tuple[str, ...] = ()


def command(model, request):
    return lambda schemas: schemas.command(model, request)


def action(reply, request, also=()):
    """An operator's, whose body may give a reason."""
    return Operation(reply, command(ReasonBody, request), body_is_optional=True, also=also)


_OBJECT = {"type": "object"}
_HEALTH = Operation(http_pb2.Health)
_KEY = harvest_pb2.OpenHarvestRequest.DESCRIPTOR.fields_by_name["idempotency_key"]

OPERATIONS = {
    "PostArc": Operation(arc_pb2.UploadResult, bodies.upload, also=(400,)),
    "GetArc": Operation(arc_pb2.Arc),
    "GetCrateFile": Operation({JSON: bodies.CRATE}),
    "ListArcs": Operation(ingest_pb2.ListArcsResponse, also=(410,)),
    "ListRevisions": Operation(history_pb2.ListRevisionsResponse),
    "DiffRevisions": Operation(history_pb2.Diff),
    "ListChanges": Operation(history_pb2.ListChangesResponse, also=(410,)),
    "EraseArc": Operation(arc_pb2.Arc, required_in_query=("reason",)),
    "PostArcAllowance": action(arc_pb2.Arc, history_pb2.AllowArcRequest),
    "GetCompleteness": Operation(ingest_pb2.GetCompletenessResponse),
    "PostArcSync": Operation(
        arc_pb2.Arc,
        command(ingest_http._SyncOne, ingest_pb2.ResyncArcRequest),
        body_is_optional=True,
    ),
    "PostSyncs": Operation(
        ingest_pb2.ResyncArcsResponse,
        command(ingest_http._SyncMany, ingest_pb2.ResyncArcsRequest),
        also=(400,),
    ),
    "PostArcImports": Operation(ingest_pb2.ImportResponse, bodies.arc_imports),
    "PostHarvest": Operation(
        harvest_pb2.Harvest,
        command(harvest_http._Open, harvest_pb2.OpenHarvestRequest),
        also=(400, 409),
        headers={"Idempotency-Key": _KEY},
    ),
    "PostHarvestArc": Operation(arc_pb2.UploadResult, bodies.upload_into_harvest, also=(409,)),
    "PostHarvestBatch": Operation(
        harvest_pb2.SubmitArcsResponse, bodies.batch, NDJSON, also=(409,)
    ),
    "PostHarvestComplete": Operation(harvest_pb2.Harvest, also=(409,)),
    "PatchHarvest": Operation(
        harvest_pb2.Harvest, command(harvest_http._End, harvest_pb2.EndHarvestRequest), also=(409,)
    ),
    "DeleteHarvest": Operation(None, also=(409,)),
    "GetHarvest": Operation(harvest_pb2.Harvest),
    "GetHarvests": Operation([harvest_pb2.Harvest]),
    "ListHarvestArcs": Operation(harvest_pb2.ListHarvestArcsResponse),
    "GetHarvestSync": Operation(harvest_pb2.HarvestSync),
    "PostHarvestApproval": action(
        harvest_pb2.Harvest, harvest_pb2.DecideRemovalsRequest, also=(409,)
    ),
    "PostHarvestDismissal": action(
        harvest_pb2.Harvest, harvest_pb2.DecideRemovalsRequest, also=(409,)
    ),
    "PostHarvestRevert": action(
        history_pb2.RevertResult, history_pb2.RevertHarvestRequest, also=(409,)
    ),
    "GetStatus": Operation(harvest_pb2.Status),
    "PostHarvestImports": Operation(
        ingest_pb2.ImportResponse,
        lambda schemas: schemas.input(harvest_pb2.ImportHarvestsRequest.DESCRIPTOR),
    ),
    "PostItemDismissal": Operation(
        harvest_pb2.AttentionItem,
        command(DismissBody, attention_pb2.DismissItemRequest),
        also=(404, 409),
    ),
    "ListCauses": Operation(attention_pb2.ListCausesResponse),
    "GetRights": Operation(access_pb2.Rights),
    "PostRevocation": Operation(
        access_pb2.Revocation,
        command(RevocationBody, access_pb2.RevokeCertificateRequest),
        also=(409,),
    ),
    "ListActions": Operation(access_pb2.ListActionsResponse),
    "GetLiveness": _HEALTH,
    "GetReadiness": _HEALTH,
    "GetHealth": _HEALTH,
    "PostCheck": Operation(gitsync_pb2.CheckResult, bodies.upload, also=(400,)),
    "PostFileCheck": Operation(gitsync_pb2.FileCheck, bodies.file, media_type=FILE),
    "PostAudit": Operation(
        gitsync_pb2.AuditArcsResponse,
        command(gitsync_http.AuditBody, gitsync_pb2.AuditArcsRequest),
        body_is_optional=True,
        also=(400,),
    ),
    "ListOrphans": Operation(gitsync_pb2.ListOrphansResponse),
    "GetConverter": Operation(gitsync_pb2.Converter),
    "GetCatalogFile": Operation({"application/ld+json": _OBJECT}, is_conditional=True),
    "ListSources": Operation(catalog_pb2.ListSourcesResponse),
    "PostSourcesRun": Operation(catalog_pb2.ListSourcesResponse),
    "PostSourcesPause": action(catalog_pb2.ListSourcesResponse, catalog_pb2.SourcesRequest),
    "PostSourcesResume": action(catalog_pb2.ListSourcesResponse, catalog_pb2.SourcesRequest),
    "GetOpenApi": Operation({JSON: _OBJECT}, is_conditional=True),
    # The page is for people, and no part of the API.
    "GetPage": None,
    "GetAsset": None,
}
