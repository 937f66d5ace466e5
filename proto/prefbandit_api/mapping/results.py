"""Results. A NaN in a table is an absent field."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from google.protobuf.message import Message

from prefbandit import Result
from prefbandit.study.result import RESPONDENT_COLUMNS
from prefbandit_api.mapping.scalars import ending_from, ending_to, seconds_from, seconds_to
from prefbandit_api.v1 import result_pb2

_RANKING_COLUMNS = ["utility", "low", "high", "p_best"]


def result_to(result: Result) -> result_pb2.Result:
    weights = {} if result.weights is None else result.weights.to_dict()
    return result_pb2.Result(
        best=result.best,
        top=result.top,
        confidence=result.confidence,
        ranking=[result_pb2.RankedItem(**row) for row in _rows(result.ranking)],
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
    )


def result_from(result: result_pb2.Result) -> Result:
    items = pd.Index([row.item for row in result.ranking], name="item")
    ranking = [_numbers(row, _RANKING_COLUMNS) for row in result.ranking]
    weights = None
    if result.weights:
        features = pd.Index([row.feature for row in result.weights], name="feature")
        weights = pd.Series([row.weight for row in result.weights], index=features, name="weight")
    return Result(
        best=result.best,
        top=tuple(result.top),
        confidence=result.confidence if result.HasField("confidence") else None,
        ranking=pd.DataFrame(ranking, index=items, columns=_RANKING_COLUMNS),
        weights=weights,
        respondents=_respondents(result.respondents),
        scope="crowd" if result.scope == result_pb2.SCOPE_CROWD else "person",
        ended=ending_from(result.ended),
        answers=result.answers,
        seconds=seconds_from(result.seconds),
        diagnostics=dict(sorted(result.diagnostics.items())),
    )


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
