"""A model in the user's seat, in two steps, so that it cannot be talked out of the answer.

Step 1 sees every note and can only name one. Step 2 writes the reply, and sees only that note.
"""

import re
from collections.abc import Sequence

from birdplay.errors import ModelReplyError
from birdplay.llm.client import CallContext, Message, ModelClient
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.players.prompts import prompt
from birdplay.players.users.scripted.topics import Topic
from birdplay.players.users.scripted.user import ScriptedUser, recites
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
        self._notes: dict[str, Topic] = {}
        for letter, route in (("A", Route.AMB), ("D", Route.LOC)):
            topics = [topic for topic in script.topics if topic.route is route]
            self._notes |= {f"{letter}{number}": each for number, each in enumerate(topics, 1)}

    def answer(self, view: AgentView, context: CallContext) -> Replied:
        """The reply to the view's open question."""
        request = "\nThen: ".join([view.request, *(s.follow_up for s in view.steps if s.follow_up)])
        question = view.state.open_question or ""
        earlier = [s for s in view.steps if s.tool is Tool.ASK_USER and s.answered_at]
        topic = self._route(request, question, earlier[-_RECALLED_QUESTIONS:], context)
        if topic is None:
            return Replied(text=_REFUSAL, route=Route.UNA, stock=True)
        note = self._script.plain_answer(topic)
        system = prompt("user_reply", request=request, subject=topic.subject, note=note.text)

        def read(reply: Reply) -> str:
            quoted = len(topic.sql.split()) > 2 and recites(reply.text, [topic.sql])
            if self._script.gives_away(reply.text) or (quoted and topic.sql not in note.text):
                raise UnusableReplyError("That is SQL. Say it in plain words.")
            if reply.text.startswith(("{", "```")) or not reply.text:
                raise UnusableReplyError("Answer in plain sentences.")
            return reply.text

        try:
            text, stock = self._client.chat(_messages(system, question), read, context), False
        except ModelReplyError:
            text, stock = note.text, True
        return Replied(
            text=text, route=topic.route, subject=topic.subject, source=note.source, stock=stock
        )

    def _route(
        self, request: str, question: str, earlier: Sequence[Step], context: CallContext
    ) -> Topic | None:
        labels = [*self._notes, _NONE]

        def read(reply: Reply) -> Topic | None:
            named = [str(each.get("note")) for each in reply.objects()] or [reply.text]
            found = [each for each in labels if re.search(rf"(?i)\b{each}\b", named[0])]
            if len(found) == 1:
                return self._notes.get(found[0])
            raise UnusableReplyError(f'Reply {{"note": …}} with one of {", ".join(labels)}.')

        notes = "\n".join(
            f"{label}. {topic.subject}: {self._script.plain_answer(topic).text}"
            for label, topic in self._notes.items()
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
