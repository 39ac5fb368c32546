"""Keep what is typed in the browser itself, so that neither a reload nor a restart loses it."""

import hashlib
import json

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.workspace.workspace import shared_workspace
from components.shell.auth import guest_workspace
from components.shell.scripts import script

_keeper = script("drafts")


def draft_key(name: str) -> str:
    """Several people may use one browser in turn, and several homes one address."""
    guest = (guest_workspace() or shared_workspace()).guest
    person = guest and (guest.id, guest.name)
    whose = json.dumps([str(shared_workspace().home), person, name])
    return f"draft-{hashlib.sha256(whose.encode()).hexdigest()[:20]}"


def kept(name: str) -> DeltaGenerator:
    """A container for one box, whose text is kept until it is sent or its form is submitted."""
    key = draft_key(name)
    place = st.container(key=key)
    with place.container(key=f"unseen-{key}"):
        _keeper(data=key)
    return place
