"""Which model, server and key each role has: from the Set-up page, else from the environment."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from pydantic import BaseModel, SecretStr, ValidationError

from birdplay.errors import FileError, InputError, trouble
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.endpoint import OPENAI_ADDRESS, Address, Choice, Endpoint, Key, Role, same_server
from birdplay.llm.local import embed_locally, local_model
from birdplay.tasks.textfiles import explain, read_records, validate, write_whole

_Record = TypeVar("_Record", bound=BaseModel)
_SET_UP = "on the Set-up page"


class _Credential(BaseModel):
    """A key goes to the server that it was given for, and to no other."""

    address: Address
    key: Key


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    address: str
    """Blank for a local one."""
    embed: Callable[[Sequence[str], CallContext], list[list[float]]]


class Models:
    """Safe for many threads. A key stays in memory unless it is to be remembered."""

    def __init__(self, home: Path, timeout: float) -> None:
        self.trained = home / "models"
        """The folder of those that birdplay has fine-tuned."""
        self._choices_file = home / "models.json"
        self._keys_file = home / "keys.json"
        self._timeout = timeout
        self._typed: dict[Role, _Credential] = {}
        self._clients: dict[Endpoint, ModelClient] = {}
        self._lock = threading.Lock()

    def choice(self, role: Role) -> Choice:
        return _read(self._choices_file, Choice).get(role, Choice())

    def choose(self, role: Role, *, key: str = "", remember: bool = False, **fields: Any) -> None:
        """Set the `fields` of a `Choice`. A blank `key` leaves the present one as it is."""
        try:
            choice = Choice(**fields)
            address = choice.address or _environment().address
            given = _Credential(address=address, key=SecretStr(key))
        except ValidationError as error:
            problem = explain(error)
            raise InputError(f"Nothing was saved. {problem[0].upper()}{problem[1:]}") from None
        with self._changing():
            choices, kept = _read(self._choices_file, Choice), self._remembered()
            own = given if given.key else self._typed.get(role) or kept.get(role)
            if own and not same_server(own.address, address):
                own = None
            _write(self._choices_file, {**choices, role: choice})
            self._keep(role, own, remember)

    def forget_key(self, role: Role) -> None:
        with self._changing():
            self._keep(role, None, remember=False)

    def has_own_key(self, role: Role) -> bool:
        return role in self._typed or self.remembers_key(role)

    def remembers_key(self, role: Role) -> bool:
        return role in self._remembered()

    def endpoint(self, role: Role, model: str = "") -> Endpoint:
        """`model` replaces the chosen one, whose prices then do not hold. It may end up blank."""
        choice, environment = self.choice(role), _environment()
        variable = "OPENAI_EMBEDDING_MODEL" if role is Role.EMBEDDINGS else "OPENAI_MODEL"
        usual = choice.model or os.environ.get(variable, "").strip()
        address = choice.address or environment.address
        known = {**self._remembered(), **self._typed}
        offers = [e for e in (known.get(role), *known.values(), environment) if e and e.key]
        # A gateway may want a key for each path, so one for this very address comes first.
        offers.sort(key=lambda each: each is not known.get(role) and each.address != address)
        key = next((e.key for e in offers if same_server(e.address, address)), SecretStr(""))
        unpriced = {"input_price", "output_price"} if model not in ("", usual) else set()
        fields = choice.model_dump(exclude={"model", "address", *unpriced})
        return Endpoint(model=model or usual, address=address, key=key, **fields)

    def client(self, role: Role, model: str = "") -> ModelClient:
        """The same client each time, so that what it has learnt of its server is kept."""
        endpoint = self.endpoint(role, model)
        if not endpoint.model:
            raise InputError(f"No model is named for the {role}. Name one {_SET_UP}.")
        if same_server(endpoint.address, OPENAI_ADDRESS) and not endpoint.key:
            raise InputError(
                f"The {role}’s model has neither a server of its own nor a key for OpenAI. "
                f"Set one {_SET_UP}, or with OPENAI_BASE_URL or OPENAI_API_KEY."
            )
        with self._lock:
            return self._clients.setdefault(
                endpoint, ModelClient(endpoint, self._timeout, self._admit)
            )

    def embeddings(self) -> EmbeddingModel:
        """An `InputError` if none is set up."""
        if local := local_model(self.endpoint(Role.EMBEDDINGS).model):
            return EmbeddingModel(local, "", partial(embed_locally, local))
        client = self.client(Role.EMBEDDINGS)
        return EmbeddingModel(client.endpoint.model, client.endpoint.address, client.embed)

    def _admit(self) -> None:
        """Called before every request. The host's are not counted."""

    def _changing(self) -> FileLock:
        return FileLock(self._choices_file.with_suffix(".lock"))

    def _remembered(self) -> dict[Role, _Credential]:
        return _read(self._keys_file, _Credential)

    def _keep(self, role: Role, credential: _Credential | None, remember: bool) -> None:
        def replaced(held: dict[Role, _Credential], keep: bool) -> dict[Role, _Credential]:
            others = {each: old for each, old in held.items() if each is not role}
            return {**others, role: credential} if credential and keep else others

        _write(self._keys_file, replaced(self._remembered(), remember))
        self._typed = replaced(self._typed, not remember)


def _environment() -> _Credential:
    try:
        return _Credential(
            address=os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_ADDRESS,
            key=SecretStr(os.environ.get("OPENAI_API_KEY", "")),
        )
    except ValidationError as error:
        field, _, problem = explain(error).partition(":")
        name = "OPENAI_API_KEY" if field == "key" else "OPENAI_BASE_URL"
        raise InputError(f"{name}:{problem}") from None


def _read(path: Path, kind: type[_Record]) -> dict[Role, _Record]:
    found = {}
    for line, record in read_records(path) if path.exists() else ():
        for name, fields in record.items():
            role = name.strip().lower()
            if role not in list(Role) or not isinstance(fields, dict):
                raise FileError(path, f"expected an object for each of {', '.join(Role)}.", line)
            tidy = {field.strip().lower(): value for field, value in fields.items()}
            found[Role(role)] = validate(kind, tidy, path, line)
    return found


def _write(path: Path, records: dict[Role, _Record]) -> None:
    """All or nothing, and readable by the owner alone."""
    plain = {role: record.model_dump(exclude_defaults=True) for role, record in records.items()}
    try:
        if not records:
            path.unlink(missing_ok=True)
            return
        text = json.dumps(plain, indent=2, default=SecretStr.get_secret_value)
        write_whole(path, text.encode(), 0o600)
    except OSError as error:
        raise FileError(path, f"cannot be written: {trouble(error)}.") from None
