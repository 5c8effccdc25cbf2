"""What the engines that write with a causal model have in common."""

from typing import Any, Generic, TypeVar

from penblend.config import ModelConfig
from penblend.engines.pretrained.prompts import Prompts
from penblend.errors import PenblendError
from penblend.styles.controls import Attributes

Config = TypeVar("Config", bound=ModelConfig)


class WritingEngine(Generic[Config]):
    config: Config
    vectors, passage_characters, writes = None, 0, True

    @property
    def attributes(self) -> Attributes:
        return {}

    def record(self, **fields: Any) -> None:
        self.config = self.config.model_copy(update=fields)


def check_causal(prompts: Prompts, base: str, usual: str) -> None:
    if not prompts.causal:
        raise PenblendError(
            f"The base {base!r} is an encoder-decoder, which learns from pairs. To write new "
            f"sentences, choose a causal one, such as {usual}."
        )
