"""What can be set about every pipeline, and about the parts that its paper fine-tunes."""

from typing import Any

from pydantic import Field

from birdplay.options import MAX_CALLS
from birdplay.settings import DEFAULT_SEARCH_CALLS, MAX_CALLS_AT_ONCE, MAX_SEARCH_CALLS
from birdplay.solvers.options import Options, schemas


class PipelineOptions(Options):
    max_calls: int = Field(
        default=DEFAULT_SEARCH_CALLS,
        ge=1,
        le=MAX_SEARCH_CALLS,
        title=MAX_CALLS.control,
        description="The most calls that a pipeline makes for one question.",
        json_schema_extra={"term": "at most {} calls", "unsaid": DEFAULT_SEARCH_CALLS},
    )
    calls_at_once: int = Field(
        default=MAX_CALLS_AT_ONCE,
        ge=1,
        le=MAX_CALLS_AT_ONCE,
        title="Most calls at once",
        description="The most calls that a pipeline has under way for one question.",
        json_schema_extra={"term": "{} calls at once", "unsaid": MAX_CALLS_AT_ONCE},
    )

    def stage_models(self) -> dict[str, str]:
        """For each `fine_tuned` option, the model that is named, or a blank."""
        own = schemas(type(self))
        return {name: getattr(self, name).strip() for name in own if "papers" in own[name]}

    def stand_ins(self, model: str) -> list[str]:
        """`model` is what plays wherever no other is named."""
        own = schemas(type(self))
        return [
            f"As the {own[name]['part']}, {named or model} stands in for {own[name]['papers']}."
            for name, named in self.stage_models().items()
        ]


def fine_tuned(part: str, papers: str) -> Any:
    """A text option that names the model for a `part`, such as "judge". Pass it to `Ask.model`.

    `papers` is what the paper has there, such as "a fine-tuned Gemini 1.5 Flash".
    """
    return Field(
        default="",
        title=f"Model for the {part}",
        description=f"A model on the agent's server to be a pipeline's {part}. Blank: its own.",
        json_schema_extra={"term": f"{part} {{}}", "part": part, "papers": papers},
    )
