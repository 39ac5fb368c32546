import pytest
from psycopg.conninfo import make_conninfo

from tests.support import cluster_of


@pytest.fixture
def existing_server(workspace):
    """A role that is no superuser, on a server that holds other people's things."""
    cluster = cluster_of(workspace)
    cluster.command("CREATE ROLE teacher LOGIN CREATEDB CREATEROLE PASSWORD 'chalk'")
    cluster.command("CREATE DATABASE cafe_template OWNER teacher")
    with cluster.admin() as admin:
        yield make_conninfo(
            admin.info.dsn, user="teacher", password="chalk", dbname="cafe_template"
        )
    for (name,) in cluster.query(
        "SELECT datname FROM pg_database WHERE datdba = 'teacher'::regrole"
    ):
        cluster.drop_database(name)
    cluster.command("DROP ROLE teacher")
