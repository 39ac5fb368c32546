"""A Python function in the agent's seat.

Its stored name is only a label. Code is imported by `PythonAgent.of` alone, from a name that the
caller has just typed, so no stored run, page or request can make any run.
"""

import inspect
import sys
import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from birdplay.errors import InputError, did_you_mean
from birdplay.players.agents.kind import AgentKind
from birdplay.solvers.options import Options, with_evidence
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import storable

Function = Callable[[Any], object]
_MOST_ERROR_CHARACTERS = 500
_LIBRARIES = (
    str(Path(__file__).parents[2] / "_")[:-1],
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    "<frozen",
)


class PythonKind(AgentKind):
    @property
    def usage(self) -> str:
        return "python:MODULE:FUNCTION"

    def given(self, argument: str) -> Self:
        name, title = f"{self.name}:{argument}", f"{self.title} ({argument.replace(':', '.')})"
        return replace(self, name=name, title=title)

    def why_unplayable(self, task: Task, *, single: bool = False) -> None:
        return None

    def options_in(self, *, single: bool) -> type[Options]:
        return with_evidence(self.options) if single else self.options


PYTHON = PythonKind("python", "A Python function", "Python agent", external=True)


@dataclass(frozen=True)
class PythonAgent:
    name: str
    function: Function

    @classmethod
    def of(cls, agent: Function | str) -> Self:
        """A name is `python:MODULE:FUNCTION`, and its module is imported here."""
        module, name, function = _imported(agent) if isinstance(agent, str) else _named(agent)
        _check(function, f"{module}.{name}")
        return cls(f"{PYTHON.name}:{module}:{name}", function)


def is_python(agent: object) -> bool:
    """Whether it is a function, or the name of one."""
    if isinstance(agent, str):
        return agent.partition(":")[0].strip().lower() == PYTHON.name
    return callable(agent) or isinstance(agent, PythonAgent)


def own_or_named(agent: str | Function | PythonAgent) -> str | PythonAgent:
    """The name of one of birdplay's own stays as it is. It imports code, so only for the host."""
    if isinstance(agent, PythonAgent) or (isinstance(agent, str) and not is_python(agent)):
        return agent
    return PythonAgent.of(agent)


def described(error: BaseException) -> str:
    """With the last line of the user's own code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if not each.filename.startswith(_LIBRARIES)] or frames
    places = [(each.filename, each.lineno) for each in own]
    said = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, said = [(error.filename, error.lineno)], error.msg
    where = "".join(f" at {Path(file).name}, line {line}" for file, line in places[-1:])
    said = " ".join(said.split())[:_MOST_ERROR_CHARACTERS]
    return storable(f"{type(error).__name__}{where}" + f": {said}" * bool(said))


def _named(function: Function) -> tuple[str, str, Function]:
    inner: Any = function
    while isinstance(inner, partial):
        inner = inner.func
    inner = inner if hasattr(inner, "__qualname__") else type(inner)
    name = inner.__qualname__.rpartition("<locals>.")[2].replace("<lambda>", "lambda")
    return inner.__module__ or "builtins", name, function


def _imported(typed: str) -> tuple[str, str, Function]:
    source, _, name = (part.strip() for part in typed.partition(":")[2].rpartition(":"))
    if not source or not name:
        raise InputError(f"A Python agent is written {PYTHON.usage}, not {typed!r}.")
    module = _module(source)
    try:
        return module.__name__, name, attrgetter(name)(module)
    except AttributeError:
        raise InputError(f"{source} has no {name}.{did_you_mean(name, vars(module))}") from None


def _module(source: str) -> ModuleType:
    """As Python runs a script or a module, with its folder or the current one on the path."""
    file = Path(source).expanduser().absolute() if source.lower().endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"There is no file {source}.")
    folder, name = (file.parent, file.stem) if file else (Path.cwd(), source)
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        module = import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            problem = f"There is no module {name}, in {folder} or among those installed."
            raise InputError(problem) from None
        raise InputError(f"{source} cannot be imported. It raised {described(error)}") from error
    own = file or folder / f"{name}.py"
    if own.is_file() and not (module.__file__ and own.samefile(module.__file__)):
        raise InputError(f"Another module is called {name} already. Rename {own.name}.")
    return module


def _check(function: Function, name: str) -> None:
    wanted = "An agent is a function that takes one argument, the seat, and plays one task."
    if not callable(function):
        raise InputError(f"{name} cannot be called. {wanted}")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InputError(f"{name} is a generator. {wanted}")
    try:
        inspect.signature(function).bind(None)
    except TypeError as error:
        raise InputError(f"{name} cannot be given the seat alone: {error}. {wanted}") from None
    except ValueError:  # A compiled function may have no signature.
        pass
