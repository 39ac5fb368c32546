"""The bodies of the API's requests and replies."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from birdplay.serving.forms import ViewForm
from birdplay.session.actions import Action, Tool
from birdplay.settings import (
    DEFAULT_PATIENCE,
    MAX_ACTION_ID_CHARACTERS,
    MAX_PATIENCE,
    MAX_TRIALS,
    MAX_WAIT_SECONDS,
)
from birdplay.tasks.selection import Selection
from birdplay.workspace.episodes.terms import RunTerms

_Id = Annotated[str, Field(min_length=1, max_length=MAX_ACTION_ID_CHARACTERS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class NewRun(_Request):
    dataset: str = Field(description="Its name, such as demo", examples=["demo"])
    agent: str = Field(default="", description="Your agent’s name", examples=["my-agent"])
    tasks: list[str] | None = Field(default=None, description="All of them, if left out")
    databases: list[str] | None = Field(default=None, description="Only the tasks on these")
    limit: int | None = Field(default=None, ge=1, description="Only the first so many tasks")
    trials: int = Field(default=1, ge=1, le=MAX_TRIALS, description="How often each is played")
    mode: Literal["a", "c"] = Field(default="a", description="a-Interact or c-Interact")
    patience: int = Field(
        default=DEFAULT_PATIENCE, ge=0, le=MAX_PATIENCE, description="More gives a larger budget"
    )
    # Not the oracle, who would tell the agent the clear request.
    user: Literal["scripted", "model", "person"] = Field(
        default="scripted", description="Who answers questions. A person does so on the Play page."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="For a model in the user’s seat")

    def terms(self) -> RunTerms:
        selection = Selection(self.tasks, self.databases, limit=self.limit)
        given = self.model_dump(include={"dataset", "user", "mode", "patience", "trials", "seed"})
        return RunTerms(name=self.agent, selection=selection, **given)


class NewEpisode(_Request):
    task: str | None = Field(default=None, description="The next one, if left out")
    trial: int | None = Field(default=None, description="From 0. The next one, if left out.")
    id: _Id | None = Field(
        default=None,
        description="Any text. A retry with it gets the same episode until that has ended.",
    )


class NewAction(_Request, Action):
    tool: Tool = Field(description="An episode lists its tools", examples=["execute_sql"])
    args: dict[str, str] = Field(
        default={}, description="The tool’s arguments, by name", examples=[{"sql": "SELECT 1"}]
    )
    id: _Id = Field(description="Any text that is new in this episode", examples=["1"])
    wait: float = Field(
        default=MAX_WAIT_SECONDS // 2,
        ge=0,
        le=MAX_WAIT_SECONDS,
        description="The most seconds to wait for a person’s answer",
    )

    def action(self) -> Action:
        return Action(tool=self.tool, args=self.args)


class EpisodeForm(ViewForm):
    """An episode, with all that the agent may know of it."""

    episode: str = Field(description="Its id")
    run: str
    trial: int = Field(description="From 0")


class Health(BaseModel):
    ok: bool = True


class Datasets(BaseModel):
    datasets: list[str]


class TaskForm(BaseModel):
    task: str
    database: str


class Tasks(BaseModel):
    tasks: list[TaskForm]


class Error(BaseModel):
    error: str = Field(description="What is wrong, in a sentence")
