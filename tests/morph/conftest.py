import hashlib

import pytest

LIBRARY = """
CREATE TABLE author (id integer PRIMARY KEY, name text, mentor_id integer REFERENCES author (id));
CREATE TABLE book (
    id integer PRIMARY KEY, name text, author_id integer REFERENCES author (id),
    editor_id integer REFERENCES author (id), "Unit Price" real, date text
);
CREATE TABLE review (id integer PRIMARY KEY, book_id integer REFERENCES book (id), stars integer);
CREATE TABLE loan (id integer PRIMARY KEY, book_id integer REFERENCES book (id), reader text);
CREATE TABLE recall (book_id integer REFERENCES book (id));
INSERT INTO author VALUES (1, 'Ann', NULL), (2, 'Bo', 1), (3, 'name', 1);
INSERT INTO book VALUES
    (1, 'Sea', 1, 2, 4.5, '2020-01-01'), (2, 'Sky', 1, 1, 6, '2021-01-01'), (3, 'Sun', 2, 3, 8, NULL);
INSERT INTO review VALUES (1, 1, 5), (2, 1, 3), (3, 2, 4);
INSERT INTO loan VALUES (1, 1, 'Cy'), (2, 3, 'Di');
CREATE VIEW cheap AS SELECT name, "Unit Price" FROM book WHERE "Unit Price" < 7;
"""


@pytest.fixture(scope="session")
def add_library(add_dataset, add_sqlite):
    def add(*tasks, engine="postgres", more="", **files):
        if engine == "sqlite":
            return add_sqlite(*tasks, script=LIBRARY + more)
        return add_dataset(*tasks, dumps={"a.sql": LIBRARY + more}, **files)

    return add


@pytest.fixture(params=["postgres", "sqlite"])
def engine(request):
    return request.param


@pytest.fixture
def fingerprint(workspace):
    def of(dataset):
        files = (path for path in workspace._library.folder(dataset).rglob("*") if path.is_file())
        return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}

    return of


@pytest.fixture(autouse=True)
def _leave_no_mutation(workspace):
    """Pages list every dataset of the home, which all the tests share."""
    before = set(workspace.morphs.all())
    yield
    for name in set(workspace.morphs.all()) - before:
        workspace.morphs.remove(workspace.morphs.get(name))
