"""Remove a short-lived home with all that it has of PostgreSQL."""

import contextlib
import shutil
from collections.abc import Callable

from birdplay.db.cluster import Cluster
from birdplay.db.contrib import Contrib
from birdplay.db.embedded import EmbeddedServer
from birdplay.db.installation import Installation
from birdplay.db.leases import Leases
from birdplay.errors import BirdplayError
from birdplay.settings import Settings


def remove_home(settings: Settings, end_its_users: Callable[[], None]) -> None:
    """They are ended while none of them is starting the server, which would then run on."""
    leases = Leases(settings.home / "postgres" / "embedded")
    with leases.gate:
        end_its_users()
    with contextlib.suppress(BirdplayError):
        if settings.postgres:
            _drop_all(Cluster(settings))
        elif (leases.folder / "id").exists():
            EmbeddedServer(leases, Contrib(leases.folder, settings.conda_forge)).stop_if_unused()
            shutil.rmtree(Installation(leases.folder).folder.parent, ignore_errors=True)
    shutil.rmtree(settings.home, ignore_errors=True)


def _drop_all(cluster: Cluster) -> None:
    with contextlib.closing(cluster):
        cluster.sweep()
        for name in cluster.databases():
            cluster.drop_database(name)
        cluster.drop_role(f"{cluster.prefix}owner")
