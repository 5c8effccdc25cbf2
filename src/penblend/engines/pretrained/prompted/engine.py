"""A prompted writer, as the rest of penblend sees it."""

import hashlib
import json
from typing import Any, Self

from penblend.engines import bases
from penblend.engines.pretrained.engine import open_base
from penblend.engines.pretrained.prompted.config import PromptedConfig, Styles
from penblend.engines.pretrained.prompted.sampler import PromptedSampler
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.writing.engine import WritingEngine
from penblend.engines.pretrained.writing.rows import Causal
from penblend.errors import PenblendError
from penblend.storage.checked import CheckedFolder

_EXAMPLES = "examples.json"


class PromptedEngine(WritingEngine[PromptedConfig]):
    def __init__(self, config: PromptedConfig, base: Any, prompts: Prompts, shown: Styles) -> None:
        self.config, self._shown = config, shown
        styles = dict(zip(config.styles, shown.styles, strict=True))
        self.sampler = PromptedSampler(config.settings, Causal(base, prompts), styles)

    @classmethod
    def read(cls, folder: CheckedFolder) -> Self:
        config = PromptedConfig.parse(folder.config, str(folder.config_path))
        shown = Styles.parse(json.loads(folder.read(_EXAMPLES)), str(folder.folder / _EXAMPLES))
        if len(shown.styles) != len(config.styles):
            raise PenblendError(f"The styles in {folder.config_path} are not those of {_EXAMPLES}.")
        model, prompts = open_base(config.base.name, config.base.revision)
        bases.check_digest(bases.digest(model), config.base, folder.config_path)
        return cls(config, model, prompts, shown)

    @property
    def summary(self) -> str:
        return f"It holds its examples and descriptions, word for word, in {_EXAMPLES}"

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(
            self.config.base.digest.encode() + self.files()[_EXAMPLES]
        ).hexdigest()

    def files(self) -> dict[str, bytes]:
        return {_EXAMPLES: self._shown.model_dump_json(indent=2).encode()}
