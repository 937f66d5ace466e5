"""A study's answers as the CSV file that `prefbandit study export` writes."""

import asyncio
from typing import cast

from starlette.requests import Request
from starlette.responses import Response

from prefbandit import Error, files
from prefbandit.answers import answer_table
from prefbandit_api import mapping
from prefbandit_api.v1 import service_pb2, study_pb2
from prefbandit_server.service import Service
from prefbandit_server.web.refusal import refusal


async def download_answers(service: Service, request: Request) -> Response:
    listing = service_pb2.ListAnswersRequest(study_id=request.path_params["study_id"])
    answers: list[study_pb2.Answer] = []
    while True:
        try:
            response = await service.call(
                "ListAnswers", listing, request.headers.get("authorization")
            )
        except Error as error:
            return refusal(error)
        page = cast(service_pb2.ListAnswersResponse, response)
        answers.extend(page.answers)
        if not page.next_page_token:
            return Response(await asyncio.to_thread(_csv, answers), media_type="text/csv")
        listing.page_token = page.next_page_token


def _csv(answers: list[study_pb2.Answer]) -> str:
    return files.answers_csv(answer_table(map(mapping.answer_from, answers)))
