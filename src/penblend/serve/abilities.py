"""What a model can do, which decides what the page shows."""

from typing import Any

from penblend.documents.formats import MARKED_KINDS, WORD
from penblend.limits import CONTROL_RANGES, MAX_BRIEF_CHARACTERS, MAX_REQUEST_CHARACTERS
from penblend.model import Model

_LARGEST_FILE = 2_500_000  # bytes, which in base64 leave room in a request for the rewrites


def has_chat_model(model: Model) -> bool:
    return model._engine.config.has_chat_model


def abilities_of(model: Model) -> dict[str, Any]:
    engine, sampler = model._engine, model._engine.sampler
    several = len(model.styles) > 1
    is_only_prompted = has_chat_model(model) and engine.config.base is None
    return {
        "fingerprint": model.fingerprint,
        "writes": bool(sampler),
        "blends": bool(sampler and sampler.blends and several),
        "briefs": bool(sampler and sampler.takes_constraints),
        "rewrites": engine.rewrites and (several or engine.restyles),
        "chats": has_chat_model(model),
        "vectors": bool(engine.vectors),
        "attributes": engine.attributes,
        "controls": CONTROL_RANGES if engine.config.paired and not is_only_prompted else {},
        "suffixes": [".txt", WORD, *MARKED_KINDS],
        "largestFile": _LARGEST_FILE,
        "longestText": MAX_REQUEST_CHARACTERS,
        "longestBrief": MAX_BRIEF_CHARACTERS,
    }
