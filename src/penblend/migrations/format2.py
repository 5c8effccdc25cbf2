"""Reading format 2, which had three engines and three configs where there is now one."""

import json
from typing import Any

from penblend.errors import PenblendError
from penblend.pretrained.engine import LanguageEngine
from penblend.pretrained.examples import Examples
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import PAIRS

OLD_ENGINES = "pretrained", "styled", "prompted"


def read_old_engine(folder: CheckedFolder) -> LanguageEngine:
    """Open a folder of any of the three."""
    try:
        config = _migrated(folder.config)
    except (LookupError, AttributeError, TypeError, ValueError):
        raise PenblendError(f"{folder.config_path} is damaged, or not penblend's.") from None
    examples = _examples_from_pairs(folder) if PAIRS in folder.checksums else None
    return LanguageEngine.read(folder, config, examples)


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = old | {"engine": "language"}
    settings = dict(old["settings"], name_finder="")
    if config.get("ranker"):  # this weight was for a measure that is gone
        config["ranker"] = {n: w for n, w in config["ranker"].items() if n != "unwanted"}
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


def _examples_from_pairs(folder: CheckedFolder) -> Examples:
    """Read pairs.json, which held each style's pairs from plain English."""
    styles = json.loads(folder.read(PAIRS))["styles"]
    return Examples.parse({"styles": [{"pairs": pairs} for pairs in styles]}, PAIRS)
