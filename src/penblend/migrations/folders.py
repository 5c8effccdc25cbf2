"""Folders of earlier formats, made to look like today's. Nothing on disk is changed."""

import json
from typing import Any

from penblend.errors import PenblendError
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import EXAMPLES, PAIRS
from penblend.tiny.recipes import TINY

ON_BASE = "latent on a base"  # the reader of such a folder, whose engine is `latent`
_RETIRED_WEIGHTS = "unwanted", "style", "gain", "likeness", "entailed", "contradicted"


class MigratedFolder(CheckedFolder):
    def __init__(self, folder: CheckedFolder) -> None:
        vars(self).update(vars(folder))
        engine = folder.config.get("engine", "latent")  # format 1 had no other
        try:
            if engine == "latent":
                self.config = _latent(folder.config)
            elif engine in ("pretrained", "styled", "prompted"):
                self.config = _language(folder.config)
            if weights := self.config.get("ranker"):  # some weighed what the verifier now does
                kept = {name: w for name, w in weights.items() if name not in _RETIRED_WEIGHTS}
                self.config = self.config | {"ranker": kept}
        except (LookupError, AttributeError, TypeError, ValueError):
            raise PenblendError(f"{folder.config_path} is damaged, or not penblend's.") from None

    @property
    def reader(self) -> str:
        """Name what opens the folder."""
        engine = str(self.config["engine"])
        return ON_BASE if engine == "latent" and self.config.get("base") else engine

    def read(self, name: str) -> bytes:
        if name == EXAMPLES and PAIRS in self.checksums:
            # Format 2 kept only each style's pairs from plain English.
            styles = json.loads(super().read(PAIRS))["styles"]
            return json.dumps({"styles": [{"pairs": pairs} for pairs in styles]}).encode()
        return super().read(name)


def _latent(old: dict[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = old | {"engine": "latent", "settings": dict(old["settings"])}
    if old["recipe"] == "default":  # which was its name in formats 1 and 2
        config["recipe"] = TINY
    if not old.get("base"):
        config["settings"].pop("adapter", None)
    return config


def _language(old: dict[str, Any]) -> dict[str, Any]:
    """Convert any of the three configs that format 2 had where there is now one."""
    config: dict[str, Any] = old | {"engine": "language"}
    settings = dict(old["settings"], name_finder="")
    if settings.get("teacher_candidates") is None:
        settings.pop("teacher_candidates", None)
    if old["engine"] == "pretrained":
        config["student_rewrites"] = True
    elif old["engine"] == "styled":
        config["student_rewrites"] = config["has_probe"] = bool(old.get("ranker"))
        config["has_examples"] = config.pop("wording", False)
    else:
        base = config.pop("base")
        config["teacher"] = config.pop("rewriter", None) or base["name"]
        config |= {"revisions": {base["name"]: base["revision"]}, "has_examples": True}
    return config | {"settings": settings}
