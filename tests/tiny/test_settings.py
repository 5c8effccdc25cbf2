import re
from pathlib import Path

import pytest

from penblend import PenblendError
from penblend.tiny.config import Settings
from penblend.tiny.recipes import RECIPES, recipe_settings

MANUAL = (Path(__file__).parents[2] / "docs" / "training.md").read_text()


def first_column(section):
    rows = re.findall(r"^\| (`.*?) \|", MANUAL.split(f"## {section}")[1].split("\n## ")[0], re.M)
    return set(re.findall(r"`(.*?)`", " ".join(rows)))


def test_the_manual_has_every_setting_and_recipe():
    assert first_column("Settings") == set(Settings.model_fields)
    assert first_column("Recipes") >= set(RECIPES)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [({"adapter": 64}, "no such setting"), ({"style_dims": 100}, "below latent")],
)
def test_a_bad_setting_is_refused(overrides, cause):
    with pytest.raises(PenblendError, match=cause):
        recipe_settings("gmm-wae", overrides)
