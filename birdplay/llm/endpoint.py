"""A model on a server, and what it is used for."""

from enum import StrEnum
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from birdplay.settings import MAX_REPLY_TOKENS

OPENAI_ADDRESS = "https://api.openai.com/v1"
_PORTS = {"http": 80, "https": 443}


class Role(StrEnum):
    AGENT = "agent"
    USER = "user"
    EMBEDDINGS = "embeddings"


def tidy_address(address: str) -> str:
    """No message here quotes the address, since a key may have been pasted into it."""
    if not (address := address.strip()):
        return ""
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not address.isprintable() or " " in address:
        raise ValueError("it must be a URL such as http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("it must hold no password and no ?query; the key has a place of its own")
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def same_server(one: str, other: str) -> bool:
    """Whether two addresses differ at most in their paths, so that a key for one suits both."""
    origins = {
        (each.scheme, each.hostname, each.port or _PORTS[each.scheme])
        for each in map(urlsplit, (one, other))
    }
    return len(origins) == 1


def tidy_key(key: SecretStr) -> SecretStr:
    """An HTTP library that refuses a header quotes it in the error, so none must get that far."""
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds a line break, or a character that is not ASCII")
    return SecretStr(text)


Address = Annotated[str, AfterValidator(tidy_address)]
Key = Annotated[SecretStr, AfterValidator(tidy_key)]
_Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Choice(BaseModel):
    """What a person set for one role, except the key. A blank is read from the environment."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, extra="forbid")

    model: str = ""
    address: Address = ""
    input_price: _Price | None = None
    """Dollars for a million tokens."""
    output_price: _Price | None = None
    temperature: float = Field(default=0, ge=0, le=2)
    max_tokens: int = Field(default=4096, ge=1, le=MAX_REPLY_TOKENS)


class Endpoint(Choice):
    """A choice with its blanks filled in."""

    key: SecretStr = SecretStr("")

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.input_price is None and self.output_price is None:
            return None
        spent = input_tokens * (self.input_price or 0) + output_tokens * (self.output_price or 0)
        return spent / 1_000_000
