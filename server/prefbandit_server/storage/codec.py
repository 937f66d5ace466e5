"""The stored form of a study's log: a kind and a JSON object for each entry.

Every later release must read what is written here. So each field is spelled out, whatever the
engine calls it, and a new kind or meaning comes with a migration, which keeps older servers out.
"""

import base64
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from prefbandit import GSE, Adaptive, Item, Limits, Query
from prefbandit.method import Method
from prefbandit.study.events import (
    Answered,
    Asked,
    Erased,
    Event,
    ExclusionChanged,
    ItemsAdded,
    LimitsChanged,
    Settled,
    respondent_of,
)
from prefbandit.study.items import Catalog
from prefbandit.study.spec import Spec
from prefbandit_server.storage.rows import ERASED, Entry, RequestKey

_METHODS: dict[str, type[Method]] = {"adaptive": Adaptive, "gse": GSE}
_dumps = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode

Body = dict[str, Any]


def encode_spec(spec: Spec) -> Entry:
    method: Any = spec.method
    name = next(name for name, kind in _METHODS.items() if type(method) is kind)
    body = {
        "form": spec.form,
        "top": spec.top,
        "personal": spec.personal,
        "limits": _limits_body(spec.limits),
        "method": name,
        "options": asdict(method),
        "seed": spec.seed,
    }
    return Entry(0, "created", None, _dumps(body | _catalog_body(spec.catalog)))


def decode_spec(entry: Entry) -> Spec:
    body = json.loads(entry.body)
    method = _METHODS[body["method"]](**body["options"])
    settings = (body["form"], body["top"], body["personal"], Limits(**body["limits"]))
    return Spec(_catalog(body), *settings, method, body["seed"])


def encode(position: int, event: Event, key: RequestKey | None = None) -> Entry:
    """`key` is that of the request which added items."""
    body: Body
    match event:
        case Asked(query, at, stage):
            sides = {"left": query.left, "right": query.right}
            kind, body = "asked", {"query": query.id, **sides, "at": at, "stage": stage}
        case Answered(query_id, _, choice, seconds):
            kind, body = "answered", {"query": query_id, "choice": choice, "seconds": seconds}
        case Settled(_, ending):
            kind, body = "settled", {"ending": ending}
        case LimitsChanged(limits):
            kind, body = "limits_changed", _limits_body(limits)
        case ItemsAdded(catalog):
            kind, body = "items_added", {"request": key, **_catalog_body(catalog)}
        case ExclusionChanged(_, excluded):
            kind, body = "exclusion_changed", {"excluded": excluded}
        case Erased(queries_issued):
            kind, body = ERASED, {"queries_issued": queries_issued}
    return Entry(position, kind, respondent_of(event), _dumps(body))


def decode(entry: Entry) -> tuple[Event, RequestKey | None]:
    body = json.loads(entry.body)
    key = body.get("request")
    return _event(entry, body), key and RequestKey(*key)


def _event(entry: Entry, body: Body) -> Event:
    respondent = entry.respondent or ""
    match entry.kind:
        case "asked":
            query = Query(body["query"], body["left"], body["right"], respondent)
            return Asked(query, body["at"], body["stage"])
        case "answered":
            return Answered(body["query"], respondent, body["choice"], body["seconds"])
        case "settled":
            return Settled(entry.respondent, body["ending"])
        case "limits_changed":
            return LimitsChanged(Limits(**body))
        case "items_added":
            return ItemsAdded(_catalog(body))
        case "exclusion_changed":
            return ExclusionChanged(respondent, body["excluded"])
        case "erased":
            return Erased(body["queries_issued"])
    raise ValueError(f"unknown kind of entry: {entry.kind}")


def _limits_body(limits: Limits) -> Body:
    return {
        "budget_seconds": limits.budget_seconds,
        "max_answers": limits.max_answers,
        "confidence": limits.confidence,
        "min_respondents": limits.min_respondents,
    }


def _catalog_body(catalog: Catalog) -> Body:
    """On a server, an item's image bytes are the id of its stored image."""
    items = [
        {
            "id": item.id,
            "text": item.text,
            "image_id": item.image.decode() if isinstance(item.image, bytes) else None,
            "image_url": item.image if isinstance(item.image, str) else None,
        }
        for item in catalog.items
    ]
    values = b"" if catalog.features is None else catalog.features.astype("<f8").tobytes()
    features = base64.b64encode(values).decode()
    return {"items": items, "feature_names": catalog.feature_names, "features": features}


def _catalog(body: Body) -> Catalog:
    items = tuple(
        Item(
            row["id"],
            row["text"],
            row["image_id"].encode() if row["image_id"] else row["image_url"],
        )
        for row in body["items"]
    )
    if not body["feature_names"]:
        return Catalog(items)
    features = np.frombuffer(base64.b64decode(body["features"]), "<f8").reshape(len(items), -1)
    return Catalog(items, tuple(body["feature_names"]), features)
