"""The parts of the OpenAPI description that no route's signature shows."""

from typing import Any

import msgspec
from pydantic import BaseModel
from starlette.responses import FileResponse

from detection.frame import Message


class Problem(BaseModel):
    detail: str
    rule: int | None = None  # the safety rule that refuses it


PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused"},
    "5XX": {"model": Problem, "description": "Not now"},
}


def a_file(media_type: str) -> dict[str, Any]:
    """The options of a route whose answer is no JSON, though its refusals are."""
    return {"response_class": FileResponse, "responses": {200: {"content": {media_type: {}}}}}


def completed(description: dict[str, Any], api: str) -> dict[str, Any]:
    """Add the token, which the guard checks, and the frame, which is parsed without FastAPI."""
    [frame], schemas = msgspec.json.schema_components([Message], ref_template="#/components/schemas/{name}")
    description["components"]["schemas"] |= schemas
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, methods in description["paths"].items():
        for operation in methods.values() if path.startswith(api) else ():
            operation["security"] = [{"token": []}]
    body = {"required": True, "content": {"application/json": {"schema": frame}}}
    description["paths"][f"{api}/cameras/{{camera}}/detections"]["post"]["requestBody"] = body
    return description
