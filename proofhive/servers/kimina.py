"""The requests and results of Kimina Lean Server's protocol. Pure."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, field_validator, model_validator
from pydantic.json_schema import models_json_schema

from messages.base import VERSION
from messages.lean import FileRuling

MAX_TIMEOUT_S = 3600

Json = dict[str, Any]
Name = Annotated[str, Field(max_length=10_000)]


def _no_infotree(value: str | None) -> None:
    if value is not None:
        raise ValueError("proofhive gives no info trees; leave this out")


class Snippet(BaseModel):
    id: Name
    code: str = Field(description="A whole Lean file.")
    statement: str | None = Field(None, description="What the code must prove.")


class CheckRequest(BaseModel):
    snippets: list[Snippet] = Field(min_length=1)
    timeout: int = Field(30, ge=0, le=MAX_TIMEOUT_S, description="Seconds for each snippet.")
    debug: bool = False
    reuse: bool = Field(True, description="The verdict on the same code from before will do.")
    infotree: str | None = None
    first_error: bool | None = Field(None, description="Stop at each snippet's first error.")

    _refuse = field_validator("infotree")(_no_infotree)

    @model_validator(mode="after")
    def _has_unique_ids(self) -> Self:
        if len({snippet.id for snippet in self.snippets}) < len(self.snippets):
            raise ValueError("All snippet ids must be unique")
        return self

    def as_check(self) -> "CheckRequest":
        return self

    def reply(self, rulings: list[FileRuling]) -> Json:
        more: Json = {"diagnostics": {}} if self.debug else {}
        pairs = zip(self.snippets, rulings, strict=True)
        results = [
            {"id": snippet.id, "time": ruling.seconds} | _outcome(ruling, self.timeout) | more
            for snippet, ruling in pairs
        ]
        return {"results": results}


class Code(BaseModel):
    custom_id: Name | int
    proof: str | None = None
    code: str | None = None
    statement: str | None = None

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if self.proof is None and self.code is None:
            raise ValueError("give `proof` or `code`")
        return self


class VerifyRequest(BaseModel):
    """The older form."""

    codes: list[Code]
    timeout: int = Field(300, ge=0, le=MAX_TIMEOUT_S)
    infotree_type: str | None = None
    disable_cache: bool = False
    first_error: bool | None = None

    _refuse = field_validator("infotree_type")(_no_infotree)

    def as_check(self) -> CheckRequest:
        snippets = [
            Snippet(id="", code=each.proof or each.code or "", statement=each.statement)
            for each in self.codes
        ]
        return CheckRequest.model_construct(
            snippets=snippets,
            timeout=self.timeout,
            reuse=not self.disable_cache,
            first_error=self.first_error,
        )

    def reply(self, rulings: list[FileRuling]) -> Json:
        results: list[Json] = []
        for code, ruling in zip(self.codes, rulings, strict=True):
            results.append({"custom_id": str(code.custom_id)} | _outcome(ruling, self.timeout))
            results[-1].get("response", {})["time"] = ruling.seconds
        return {"results": results}


def _outcome(ruling: FileRuling, timeout: int) -> Json:
    """To a client, a snippet is valid if it has no `error`, no error message and no `sorry`."""
    if ruling.cause == "timeout" and not ruling.messages:
        return {"error": f"Lean REPL command timed out in {float(timeout)} seconds"}
    if ruling.cause in ("crash", "bad_statement") and not ruling.messages:
        return {"error": ruling.fault}
    said = ruling.model_dump(include={"messages", "sorries"}, exclude_none=True, by_alias=True)
    if ruling.fault and not ruling.messages and not ruling.sorries:
        start = {"line": 1, "column": 0}
        said["messages"] = [{"severity": "error", "pos": start, "data": ruling.fault}]
    return {"response": {"env": 0} | {name: value for name, value in said.items() if value}}


ROUTES: dict[str, type[CheckRequest | VerifyRequest]] = {
    "/api/check": CheckRequest,
    "/verify": VerifyRequest,
    "/one_pass_verify_batch": VerifyRequest,
}


def openapi() -> Json:
    models = [(model, "validation") for model in (CheckRequest, VerifyRequest)]
    references, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")  # type: ignore[arg-type]
    responses = {"200": {"description": "A result for each snippet, in order."}}
    paths: Json = {"/health": {"get": {"responses": {"200": {"description": "It is up."}}}}}
    for path, model in ROUTES.items():
        body = {"content": {"application/json": {"schema": references[model, "validation"]}}}
        paths[path] = {"post": {"requestBody": body, "responses": responses}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "proofhive", "version": VERSION},
        "paths": paths,
        "components": {"schemas": schemas["$defs"]},
    }
