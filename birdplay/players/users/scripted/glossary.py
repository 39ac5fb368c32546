"""What the database's descriptions say of a word, and of the things that a topic names."""

import re
from collections import Counter

from birdplay.players.users.scripted import words
from birdplay.players.users.scripted.topics import Topic, names_of
from birdplay.tasks.dataset import Database
from birdplay.tasks.knowledge import meanings_by_column

_COMMONPLACE_SHARE = 0.08
_COMMONPLACE_LEAST = 6


class Glossary:
    def __init__(self, database: Database) -> None:
        meanings = meanings_by_column(database.meanings)
        self._columns = [(column.lower(), str(text)) for (_, column), text in meanings.items()]
        self._entries = [(e.knowledge, f"{e.knowledge} {e.definition}") for e in database.knowledge]
        texts = [text for _, text in self._columns + self._entries]
        self.text = " ".join([database.schema_text, *texts])
        uses = Counter(each for text in texts for each in words.stems(text))
        often = max(_COMMONPLACE_LEAST, _COMMONPLACE_SHARE * len(texts))
        self.commonplace = {each for each, count in uses.items() if count >= often}
        """Stems that any question on the database may use."""
        self.entities = words.stems(" ".join(table for table, _ in meanings))

    def background(self, topic: Topic) -> str:
        """A question on missed visits is about `status = 'DONE'` only by the column's meaning."""
        named = set(re.findall(r"\w+", topic.sql.lower()))
        texts = [text for column, text in self._columns if column in named]
        for name, text in self._entries:
            if any(words.has_phrase(topic.about, each) for each in names_of(name)):
                texts.append(text)
        return " ".join(texts)
