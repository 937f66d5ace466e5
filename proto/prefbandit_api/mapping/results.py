"""Results. A NaN in a table is an absent field."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from google.protobuf.message import Message

from prefbandit import Comparison, Result
from prefbandit.study.result import RESPONDENT_COLUMNS
from prefbandit.uncertainty import Errors
from prefbandit_api.mapping.scalars import ending_from, ending_to, seconds_from, seconds_to
from prefbandit_api.v1 import result_pb2, service_pb2

_RANKING_COLUMNS = ["utility", "low", "high", "p_best"]


def result_to(result: Result) -> result_pb2.Result:
    weights = {} if result.weights is None else result.weights.to_dict()
    # A flag for each item, since a second list of ids could double the size of the message.
    ranking = result.ranking.assign(contender=result.ranking.index.isin(result.contenders))
    lead = result.lead
    return result_pb2.Result(
        best=result.best,
        top=result.top,
        confidence=result.confidence,
        ranking=[result_pb2.RankedItem(**row) for row in _rows(ranking)],
        weights=[result_pb2.Weight(feature=str(name), weight=w) for name, w in weights.items()],
        respondents=[
            result_pb2.Respondent(seconds=seconds_to(row.pop("seconds")), **row)
            for row in _rows(result.respondents)
        ],
        scope=result_pb2.SCOPE_CROWD if result.scope == "crowd" else result_pb2.SCOPE_PERSON,
        ended=ending_to(result.ended),
        answers=result.answers,
        seconds=seconds_to(result.seconds),
        diagnostics=result.diagnostics,
        has_leader=result.has_leader,
        notes=result.notes,
        pairwise_accuracy=result.pairwise_accuracy,
        lead=None if lead is None else comparison_to(lead),
    )


def comparison_to(comparison: Comparison) -> result_pb2.Comparison:
    return result_pb2.Comparison(**asdict(comparison))


def errors_to(errors: Errors | None) -> result_pb2.UtilityErrors | None:
    if errors is None:
        return None
    return result_pb2.UtilityErrors(
        loadings=errors.loadings.ravel().tolist(),
        own_sd=errors.own_sd.tolist(),
        scale_sd=errors.scale_sd,
    )


def result_from(response: service_pb2.GetResultResponse) -> Result:
    result = response.result
    items = pd.Index([row.item for row in result.ranking], name="item")
    ranking = [_numbers(row, _RANKING_COLUMNS) for row in result.ranking]
    weights = None
    if result.weights:
        features = pd.Index([row.feature for row in result.weights], name="feature")
        weights = pd.Series([row.weight for row in result.weights], index=features, name="weight")
    return Result(
        best=result.best,
        has_leader=result.has_leader,
        top=tuple(result.top),
        contenders=tuple(row.item for row in result.ranking if row.contender),
        pairwise_accuracy=result.pairwise_accuracy
        if result.HasField("pairwise_accuracy")
        else None,
        notes=tuple(result.notes),
        confidence=result.confidence if result.HasField("confidence") else None,
        ranking=pd.DataFrame(ranking, index=items, columns=_RANKING_COLUMNS),
        weights=weights,
        respondents=_respondents(result.respondents),
        scope="crowd" if result.scope == result_pb2.SCOPE_CROWD else "person",
        ended=ending_from(result.ended),
        answers=result.answers,
        seconds=seconds_from(result.seconds),
        diagnostics=dict(sorted(result.diagnostics.items())),
        errors=_errors(response.errors) if response.HasField("errors") else None,
    )


def _errors(errors: result_pb2.UtilityErrors) -> Errors:
    own_sd = np.array(errors.own_sd[:])
    return Errors(np.array(errors.loadings[:]).reshape(len(own_sd), -1), own_sd, errors.scale_sd)


def _respondents(people: Sequence[result_pb2.Respondent]) -> pd.DataFrame:
    engagement = ["engagement", "engagement_low", "engagement_high"]
    rows = [
        (row.answers, seconds_from(row.seconds), *_numbers(row, engagement), row.excluded)
        for row in people
    ]
    index = pd.Index([row.respondent for row in people], name="respondent", dtype=str)
    table = pd.DataFrame(rows, index=index, columns=list(RESPONDENT_COLUMNS))
    return table.astype(RESPONDENT_COLUMNS)


def _rows(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for row in table.reset_index().to_dict("records"):
        yield {str(name): value for name, value in row.items() if not pd.isna(value)}


def _numbers(message: Message, names: Sequence[str]) -> list[float]:
    return [getattr(message, name) if message.HasField(name) else math.nan for name in names]
