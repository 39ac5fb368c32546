"""The host's side of a shared app: who may come in, what they may do, and how they are doing."""

import secrets
import unicodedata

from birdplay.db.priority import CROWDED
from birdplay.errors import InputError, NotAllowedError
from birdplay.importing.answers.students import Roster
from birdplay.settings import MAX_CODE_GUESSES, MAX_GUEST_CALLS, MAX_GUESTS
from birdplay.sharing import host_link
from birdplay.store.guests import Guest, Rules, new_join_key, new_secret
from birdplay.store.revisions import annotators
from birdplay.workspace.annotate.service import checked_name
from birdplay.workspace.classroom.results import Results
from birdplay.workspace.services import Services


class Classroom(Results):
    """The links and the rules are stored, so that a lesson outlasts a restart."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.address = ""
        """Blank unless the app is shared."""

    def share(self, address: str) -> None:
        """From now on every page asks for a link. Guests reach the app at that `address`."""
        self.address = address
        CROWDED.set()

    def rules(self) -> Rules:
        return self.stored.rules()

    def links(self, address: str = "") -> dict[str, str]:
        rules, address = self.rules(), address or self.address
        return {
            "join": f"{address}/?join={rules.join_key}",
            "host": host_link(address, rules.host_key, "Class"),
        }

    def is_host(self, key: str) -> bool:
        return _same(key, self.rules().host_key)

    def may_join(self, key: str) -> bool:
        return _same(key.lower(), self.rules().join_key)

    def guest(self, key: str) -> Guest | None:
        return self.stored.holder(key) if key.isascii() else None

    def guests(self) -> list[Guest]:
        return self.stored.guests()

    def join(self, key: str, name: str) -> Guest:
        """A name is never given out twice, since annotations are kept under it."""
        if not self.may_join(key):
            raise NotAllowedError(
                "This join link is no longer valid. Ask the host for the new one."
            )
        name = checked_name(name)
        if sum(bool(each.key) for each in self.guests()) >= MAX_GUESTS:
            raise InputError(f"The class is full, with {MAX_GUESTS:,} guests.")
        taken = name.casefold() in map(str.casefold, annotators(self._services.store))
        if taken or not (guest := self.stored.add(name)):
            raise InputError(
                f"Somebody here is called {name} already. Add an initial, or, if that is you, "
                "come back with your code."
            )
        return guest

    def come_back(self, name: str, code: str) -> Guest:
        """Letter case, the name's accents and the code's dash do not matter."""
        guests = {each.name: each for each in self.guests()}
        named = Roster(guests).matches(checked_name(name))
        guest = guests[named[0]] if len(named) == 1 else None
        if guest and not self.stored.count_guess(guest.id, MAX_CODE_GUESSES):
            raise NotAllowedError("Too many codes were tried for that name. Wait a minute.")
        if not (guest and _same(_bare(code), _bare(self.stored.code(guest.id)))):
            raise InputError(
                "That name and that code do not go together. If you have lost your code, the host "
                "can tell you."
            )
        if not guest.key:
            raise NotAllowedError("The host has signed you out, and can let you in again.")
        return guest

    def allow(
        self,
        *,
        gold: bool | None = None,
        model_calls: int | None = None,
        class_calls: int | None = None,
        latecomers: int | None = None,
    ) -> None:
        if not 0 <= (model_calls or 0) <= MAX_GUEST_CALLS:
            raise InputError(f"The cap must be from 0 to {MAX_GUEST_CALLS:,} calls.")
        if (class_calls or 0) < 0:
            raise InputError("The class’s cap must be 0 calls or more.")
        if not 0 <= (latecomers or 0) <= MAX_GUESTS:
            raise InputError(f"The latecomers must number from 0 to {MAX_GUESTS:,}.")
        given = {
            "gold": gold,
            "model_calls": model_calls,
            "class_calls": class_calls,
            "latecomers": latecomers,
        }
        self._set(**{name: each for name, each in given.items() if each is not None})

    def give_calls(self, *guests: Guest) -> None:
        """Give the allowance to guests who joined after calls had begun."""
        for each in guests:
            self.stored.give_allowance(each.id)

    def renew_links(self) -> Rules:
        """Those who have joined stay. Every browser that held the host's link is signed out."""
        return self._set(join_key=new_join_key(), host_key=new_secret())

    def sign_out(self, guest: Guest) -> None:
        """Their work is kept, and stays on the board. Their open tabs can do nothing more."""
        self.stored.sign_out(guest.id)

    def readmit(self, guest: Guest) -> None:
        """With a new link and a new code."""
        self.stored.forget_code(guest.id)
        self.stored.renew_key(guest.id)

    def _set(self, **fields: object) -> Rules:
        return self.stored.change(lambda rules: rules.model_copy(update=fields))


def _bare(code: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", code).lower()))


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
