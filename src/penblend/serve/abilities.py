"""What a model can do, which decides what the page shows."""

from typing import Any

from penblend.api.model import Model
from penblend.text.documents.formats import MARKED_KINDS, WORD
from penblend.text.limits import CONTROL_RANGES, MAX_BRIEF_CHARACTERS, MAX_REQUEST_CHARACTERS

_LARGEST_FILE = 2_500_000  # bytes, which in base64 leave room in a request for the rewrites


def abilities_of(model: Model) -> dict[str, Any]:
    config, can = model._config, model._abilities
    several = len(model.styles) > 1
    is_only_prompted = config.has_chat_model and config.base is None
    return {
        "fingerprint": model.fingerprint,
        "writes": can.writes,
        "blends": can.blends and several,
        "briefs": can.takes_constraints,
        "rewrites": can.rewrites and (several or can.restyles),
        "chats": config.has_chat_model,
        "vectors": can.has_vectors,
        "attributes": can.attributes,
        "controls": CONTROL_RANGES if config.paired and not is_only_prompted else {},
        "suffixes": [".txt", WORD, *MARKED_KINDS],
        "largestFile": _LARGEST_FILE,
        "longestText": MAX_REQUEST_CHARACTERS,
        "longestBrief": MAX_BRIEF_CHARACTERS,
    }
