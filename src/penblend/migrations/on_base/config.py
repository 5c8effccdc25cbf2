"""The config.json of `tiny` on a pretrained base."""

from typing import Literal

from pydantic import Field

from penblend.storage.config import BaseReference, Size
from penblend.tiny.config import LatentConfig, Settings


class OnBaseSettings(Settings):
    network: Literal["slots"] = "slots"
    adapter: Size = 64


class BaseSizes(BaseReference):
    width: int = Field(ge=1, le=2**15)
    layers: int = Field(ge=1, le=256)
    learned: int = Field(ge=2, le=65536)  # how many tokens, from the first, the editor can write


class OnBaseConfig(LatentConfig):
    settings: OnBaseSettings
    base: BaseSizes
