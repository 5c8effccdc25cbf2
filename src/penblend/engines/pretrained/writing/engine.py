"""What the engines that only write have in common."""

from typing import Any, Generic, NoReturn, TypeVar

from penblend.config import ModelConfig
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.protocols import Request, Sampler
from penblend.errors import PenblendError
from penblend.styles.controls import Attributes

Config = TypeVar("Config", bound=ModelConfig)


class WritingEngine(Generic[Config]):
    config: Config
    sampler: Sampler
    vectors, rewrites, passage_characters = None, False, 0

    @property
    def attributes(self) -> Attributes:
        return {}

    def fits(self, text: str) -> bool:
        return True

    def rewriter(self, request: Request) -> NoReturn:
        raise PenblendError(
            "This model writes new sentences, and does not rewrite. For that, train --recipe "
            "fluent on pairs, or --recipe default on labels."
        )

    def record(self, **fields: Any) -> None:
        self.config = self.config.model_copy(update=fields)


def check_causal(prompts: Prompts, base: str, usual: str) -> None:
    if not prompts.causal:
        raise PenblendError(
            f"The base {base!r} is an encoder-decoder, which learns from pairs. To write new "
            f"sentences, choose a causal one, such as {usual}."
        )
