"""A reader of word lists, each of which becomes a database with one table."""

from birdplay.importing.readers.reader import Source
from birdplay.importing.readers.registry import DATASET_READERS
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.textfiles import read_text


class WordList:
    label = "a list of words"

    def recognises(self, request):
        return bool(request.file) and request.file.suffix == ".words"

    def read(self, request):
        words = [word.replace("'", "''") for word in read_text(request.file).split()]
        rows = "".join(f"INSERT INTO words VALUES ('{word}');\n" for word in words)
        dump = request.scratch.place("words.sql")
        dump.write_text(f"CREATE TABLE words (word text);\n{rows}", encoding="utf-8")
        return Source([DatabaseFiles("words", dumps=(dump,))])


DATASET_READERS["words"] = WordList()
