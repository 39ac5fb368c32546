"""What the benchmarks share: the public data, and PostgreSQL's own programs to compare with."""

import argparse
import os
import subprocess
from pathlib import Path
from typing import Any

from psycopg.conninfo import conninfo_to_dict

from birdplay import Workspace
from birdplay.db.installation import bundled_programs


class Server:
    """The workspace's server, as its administrator."""

    def __init__(self, workspace: Workspace) -> None:
        with workspace._runtime.sandboxes.cluster.admin() as admin:
            known = conninfo_to_dict(admin.info.dsn) | {"password": admin.info.password}
        self.login: dict[str, Any] = {
            name: str(known.get(name, "")) for name in ("host", "port", "user", "password")
        }

    def run(self, program: str, *arguments: str) -> None:
        login = {f"PG{name.upper()}": value for name, value in self.login.items()}
        command = [str(bundled_programs() / program), *arguments]
        subprocess.run(command, env=os.environ | login, check=True, capture_output=True)


def with_alien(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The arguments, with the `folder` of the alien dataset among them."""
    default = Path(os.environ.get("BIRDPLAY_TEST_DATA", "../shared/data")) / "bird-interact"
    parser.add_argument("folder", nargs="?", type=Path, default=default, help="the alien dataset")
    arguments = parser.parse_args()
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder. Name one that holds alien's tasks.")
    return arguments
