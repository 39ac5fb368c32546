"""A model in the user's seat, in two steps, so that it cannot be talked out of the answer.

Step 1 sees every note and can only name one. Step 2 writes the reply, and sees only that note.
"""

import re
from collections.abc import Sequence

from birdplay.errors import ModelReplyError
from birdplay.llm.client import CallContext, Message, ModelClient
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.players.prompts import prompt
from birdplay.players.users.scripted.fact import Fact
from birdplay.players.users.scripted.recital import Recital
from birdplay.players.users.scripted.user import ScriptedUser
from birdplay.session.actions import Tool
from birdplay.session.events import Replied, Route
from birdplay.session.view import AgentView, Step

_NONE = "none"
_RECALLED_QUESTIONS = 3
_REFUSAL = "Sorry, I can’t answer that. Ask me what I mean by something in my request."


class ModelUser:
    def __init__(self, client: ModelClient, script: ScriptedUser) -> None:
        """`script` supplies the notes. Its own routing is not used."""
        self._client = client
        self._script = script
        self._notes: dict[str, Fact] = {}
        for letter, route in (("A", Route.AMB), ("D", Route.LOC)):
            facts = [fact for fact in script.notes if fact.route is route]
            self._notes |= {f"{letter}{number}": each for number, each in enumerate(facts, 1)}

    def answer(self, view: AgentView, context: CallContext) -> Replied:
        """The reply to the view's open question."""
        request = "\nThen: ".join([view.request, *(s.follow_up for s in view.steps if s.follow_up)])
        question = view.state.open_question or ""
        earlier = [s for s in view.steps if s.tool is Tool.ASK_USER and s.answered_at]
        fact = self._route(request, question, earlier[-_RECALLED_QUESTIONS:], context)
        if fact is None:
            return Replied(text=_REFUSAL, route=Route.UNA, stock=True)
        note = self._script.plain_answer(fact)
        system = prompt("user_reply", request=request, subject=fact.subject, note=note.text)

        def read(reply: Reply) -> str:
            quoted = len(fact.snippet.split()) > 2 and Recital([fact.snippet]).is_in(reply.text)
            if self._script.gives_away(reply.text) or (quoted and fact.snippet not in note.text):
                raise UnusableReplyError("That is SQL. Say it in plain words.")
            if reply.text.startswith(("{", "```")) or not reply.text:
                raise UnusableReplyError("Answer in plain sentences.")
            return reply.text

        try:
            text, stock = self._client.chat(_messages(system, question), read, context), False
        except ModelReplyError:
            text, stock = note.text, True
        return Replied(
            text=text, route=fact.route, subject=fact.subject, source=note.source, stock=stock
        )

    def _route(
        self, request: str, question: str, earlier: Sequence[Step], context: CallContext
    ) -> Fact | None:
        labels = [*self._notes, _NONE]

        def read(reply: Reply) -> Fact | None:
            named = [str(each.get("note")) for each in reply.objects()] or [reply.text]
            found = [each for each in labels if re.search(rf"(?i)\b{each}\b", named[0])]
            if len(found) == 1:
                return self._notes.get(found[0])
            raise UnusableReplyError(f'Reply {{"note": …}} with one of {", ".join(labels)}.')

        notes = "\n".join(
            f"{label}. {fact.subject}: {self._script.plain_answer(fact).text}"
            for label, fact in self._notes.items()
        )
        history = [f"Asked before: {s.args['question']}\nAnswer: {s.observation}" for s in earlier]
        messages = _messages(
            prompt("user_route", request=request, notes=notes),
            "\n\n".join([*history, f"The question: {question}"]),
        )
        schema = {"type": "object", "properties": {"note": {"enum": labels}}, "required": ["note"]}
        return self._client.chat(messages, read, context, schema=schema)


def _messages(system: str, user: str) -> list[Message]:
    return [{"role": "system", "content": system}, {"role": "user", "content": user}]
