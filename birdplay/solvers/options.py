"""What can be set about an agent or a solver. Commands and forms are drawn from these models."""

from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from birdplay.errors import InputError

RUN_PARAMETERS = frozenset(
    """agent categories category database databases dataset difficulties difficulty estimate help
    json limit max_questions mode on_progress patience resume scheduler seed tasks trials user
    workers""".split()  # noqa: SIM905
)
"""Those of the `run` command and of `Workspace.run`, beside which an agent's options are given."""


class Options(BaseModel):
    """Each field is a bool, a number, a text or a `Literal`, and has a default.

    Its `title` labels it on a form, and its `description` is the command line's help. A run's title
    names each that is set, by the `term` in its `json_schema_extra` if there is one, unless it has
    the value that is `unsaid` there.
    """

    model_config = ConfigDict(frozen=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if taken := RUN_PARAMETERS & cls.model_fields.keys():
            raise InputError(f"{cls.__name__} cannot have an option {min(taken)}: `run` has one.")


class _Evidence(Options):
    evidence: bool = Field(
        default=False,
        title="Give the evidence",
        description="In a model's single turn, give BIRD-SQL's evidence.",
        json_schema_extra={"term": "with evidence"},
    )


@cache
def with_evidence(options: type[Options]) -> type[Options]:
    if options is Options:
        return _Evidence
    return create_model(options.__name__, __base__=(options, _Evidence))


@cache
def schemas(options: type[Options]) -> dict[str, dict[str, Any]]:
    """The JSON Schema of each option, with the switches last."""
    found = options.model_json_schema()["properties"]
    return dict(sorted(found.items(), key=lambda each: each[1]["type"] == "boolean"))


def option_terms(options: type[Options], values: dict[str, Any]) -> list[str]:
    """A few words for each value that is set, even if its option no longer exists."""
    known = schemas(options)
    return [
        known.get(name, {}).get("term", name if value is True else f"{name} {{}}").format(value)
        for name in known | values
        if (value := values.get(name, False)) is not False
        and value not in ("", known.get(name, {}).get("unsaid", ""))
    ]
