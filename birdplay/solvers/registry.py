"""Every solver, by name. Each is also a kind of agent."""

from birdplay.solvers.alpha_sql.solver import AlphaSql
from birdplay.solvers.chase.pipeline import Chase
from birdplay.solvers.chess.pipeline import Chess
from birdplay.solvers.din.pipeline import Din
from birdplay.solvers.mac.pipeline import Mac
from birdplay.solvers.one_shot import OneShot
from birdplay.solvers.solver import Solver
from birdplay.solvers.xiyan.pipeline import XiYan

SOLVERS: dict[str, Solver] = {
    each.name: each
    for each in (
        OneShot(),
        AlphaSql(),
        Din(),
        Mac(),
        Chess(),
        Chase(),
        XiYan(),
    )
}
