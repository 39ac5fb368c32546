"""Put one task's transcript together from bird_interact_conv's files.

The files number the agent's turns, but do not say what each was. Questions come first, and then a
submission for each stage that the task reached. Where a stage's verdicts are missing, what came
next tells them: only a failure is retried, and only a success gets the follow-up.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from birdplay.importing.readers.conv_files import AGENT, JUDGED, REPLIES, ROUTES, STAGES, Line
from birdplay.importing.readers.harness_actions import route_of
from birdplay.runs.claims import Claim
from birdplay.runs.transcript import Transcript, Turn
from birdplay.session.actions import Tool
from birdplay.tasks.readings import one_text

_FENCE = re.compile(r"```(?:postgresql|postgres|sqlite|sql)?(.*?)(?:```|\Z)", re.DOTALL | re.I)
_TAG = re.compile(r"</?[st]>")
_TURN = "### Turn "
_FOLLOW_UP = "here is a follow up question"
_REPLY = re.compile(rf".*\n- User: (.*?)\n\n{_TURN}", re.DOTALL)
_NO_SQL = "ERROR!"
"""What the pipeline submits for a reply that has no fenced SQL."""
_UNFENCED = "reply has no ```postgresql block, so the pipeline found no SQL."
_RAN_WITH_ERROR = re.compile(r"\[exec_err_flg\][\s-]*(?:Execution_Error:\s*)?")


@dataclass
class Dialogue:
    lines: dict[str, Line]
    """The task's line in each file that has one, by the file's role."""
    wanted: set[str] = field(default_factory=set)
    """The roles of the files whose verdicts could have raised its reward."""

    def claim(self) -> Claim:
        task, left = self._agent.task, self._agent.fields.max_turn
        turns = [*self._questions(), *self._submissions(1)]
        if turns[-1].passed and self._reached_follow_up:
            turns += self._submissions(2)
        elif turns[-1].passed and (not task or task.phase_count == 2):
            self.wanted.add(STAGES[2] + JUDGED)
        if left is not None:
            for number, turn in enumerate(turns):
                left = max(0, left - int(turn.cost))
                turns[number] = turn.model_copy(update={"budget_left": float(left)})
        transcript = Transcript(
            request=task.request if task else "",
            follow_up=task.phase(2).request
            if task and turns[-1].phase == task.phase_count == 2
            else "",
            budget=self._agent.fields.max_turn,
            turns=tuple(turns),
            task=task,
        )
        retry = self._stage(1)
        passed = retry.fields.status == "success" if retry else None
        phases = task.phase_count if task else 2
        return Claim(*self._agent.key, transcript, None, (passed, None), phases)

    @cached_property
    def _agent(self) -> Line:
        """The line that has most of the agent's turns."""
        own = [line for role, line in self.lines.items() if role not in (ROUTES, REPLIES)]
        return max(own, key=lambda line: (len(line.said), line is self.lines.get(AGENT)))

    def _stage(self, number: int) -> Line | None:
        return self.lines.get(STAGES[number] + JUDGED)

    @cached_property
    def _first_submission(self) -> int:
        """Its turn: the first that ends in `</t>`, or else the last that was allowed."""
        said, most = self._agent.said, self._agent.fields.max_turn
        judged = stage.fields.final_turn if (stage := self._stage(0)) else None
        texts = {turn: _own_words(text) for turn, text in said.items()}
        ends = [turn for turn, text in texts.items() if "</t>" in text and "</s>" not in text]
        return min([*ends, *filter(None, [most, judged]), max(said, default=1)])

    @cached_property
    def _follow_up(self) -> int | None:
        """Its turn, if the prompts or the stages' counts of turns tell it."""
        prompts = self._agent.prompts
        if any(_TURN in text for text in prompts.values()):
            told = (n for n, text in prompts.items() if _FOLLOW_UP in _last_turn(text))
            if turn := min(told, default=None):
                return turn
        first, retry = self._stage(2), self._stage(3)
        turn = (first.fields.final_turn or 0) if first else 0
        turn = turn or ((retry.fields.final_turn or 0) - 1 if retry else 0)
        retried = "may have problem" in _last_turn(prompts.get(turn, ""))
        return turn if turn > self._first_submission and not retried else None

    @property
    def _reached_follow_up(self) -> bool:
        """Being in its stage is no proof: a stage that no task reaches lists them all."""
        if self._follow_up:
            return True
        latest = self._stage(1) or self._stage(0)
        passed = bool(latest and latest.fields.status == "success")
        return passed and bool(self._stage(2) or self._stage(3))

    def _questions(self) -> Iterator[Turn]:
        for turn in sorted(n for n in self._agent.said if n < self._first_submission):
            thought, question = _tagged(self._agent.said[turn])
            yield Turn(
                tool=Tool.ASK_USER,
                args={"question": question},
                observation=self._reply(turn) or "(The reply is not in these files.)",
                thought=thought,
                cost=1,
                **route_of(_tagged(self._said(ROUTES, turn))[1]),
            )

    def _said(self, role: str, turn: int) -> str:
        return self.lines[role].said.get(turn, "") if role in self.lines else ""

    def _reply(self, turn: int) -> str:
        """The agent's next prompt repeats it."""
        repeated = _REPLY.match(self._agent.prompts.get(turn + 1, ""))
        return _tagged(self._said(REPLIES, turn))[1] or (repeated[1] if repeated else "")

    def _submissions(self, phase: int) -> Iterator[Turn]:
        start = self._first_submission if phase == 1 else self._follow_up or 0
        goes_on = phase == 1 and bool(self._follow_up)
        retried = bool(start) and start + 1 in self._agent.said and start + 1 != self._follow_up
        stage = 2 * (phase - 1)
        first, retry = self._stage(stage), self._stage(stage + 1)
        # The retry's file repeats the verdicts of the tasks that had none.
        first = first or (None if retried else retry)
        if first:
            passed: bool | None = first.fields.status == "success"
        else:
            passed = False if retried else goes_on or None
        yield self._submission(phase, start, first, passed)
        if passed is None:
            self.wanted.add(STAGES[stage] + JUDGED)
        elif not passed:
            passed = retry.fields.status == "success" if retry else goes_on or None
            if retried or (retry and retry is not first):
                yield self._submission(phase, start + 1 if start else 0, retry, passed)
            if passed is None:
                self.wanted.add(STAGES[stage + 1] + JUDGED)

    def _submission(self, phase: int, turn: int, line: Line | None, passed: bool | None) -> Turn:
        reply = _own_words(self._agent.said.get(turn, ""))
        fenced = _FENCE.search(reply)
        sql = line.fields.pred_sqls if line else (fenced[1].strip() if fenced else _NO_SQL,)
        texts = (f"-- The {_UNFENCED}\n{_NO_SQL}",) if sql == (_NO_SQL,) else sql
        return Turn(
            tool=Tool.SUBMIT_SQL,
            args={"sql": one_text(texts)},
            texts=texts,
            observation=_verdict(phase, passed, line.fields.error_msg if line else "", sql),
            thought=_TAG.sub("", _FENCE.sub("", reply, 1)).strip(),
            phase=phase,
            passed=bool(passed),
        )


def _verdict(phase: int, passed: bool | None, message: str, sql: tuple[str, ...]) -> str:
    if passed is None:
        return f"These files hold no verdict on this submission to phase {phase}."
    if passed:
        return f"Phase {phase} correct!"
    if sql == (_NO_SQL,):
        reason = f"SQL error: the {_UNFENCED}"
    elif ran := _RAN_WITH_ERROR.search(message):
        error = message[ran.end() :].strip()
        reason = f"SQL error: {'the evaluator does not say which.' if error == 'True' else error}"
    else:
        reason = f"Your SQL is not correct. {message}".strip()
    return f"SQL failed Phase {phase}. {reason}"


def _own_words(reply: str) -> str:
    """A model may go on to write the next turn too, which the pipeline cuts off."""
    return reply.partition(_TURN)[0]


def _last_turn(prompt: str) -> str:
    return prompt.rpartition(_TURN)[2].lower()


def _tagged(reply: str) -> tuple[str, str]:
    """What comes before `<s>`, and what it encloses. A prompt may end in that tag itself."""
    before, _, within = _own_words(reply).partition("</s>")[0].rpartition("<s>")
    return before.strip(), within.strip()
