"""The model of one `rewrite` command, with its options and the batches that suit it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from penblend.cli.journal import Journal
from penblend.cli.streams import CHUNKS, BatchSizes
from penblend.corpus.arguments import text_list
from penblend.corpus.styles.weights import parse_weights
from penblend.rewriting.results import Choice, Rewrite
from penblend.storage.names import CONFIG

if TYPE_CHECKING:
    from penblend import Model

_FIRST_BATCH = 8  # of a pretrained model
_CHAT_BATCH = 32
_STUDENT_BATCH = 128  # of which enough go on to any chat model to make a batch for that too
_TEXTS_A_REQUEST = 8  # in a batch, so that a server is seldom idle while its last replies come


@dataclass
class Rewriter:
    """It opens the model when that is first needed, so that bad input is refused sooner."""

    open_model: Callable[[], "Model"]
    options: dict[str, Any]  # of `Model.rewrite`
    blend: str | None = None
    server: str | None = None
    requests: int | None = None
    device: str = "auto"

    @cached_property
    def model(self) -> "Model":
        """Open the model, and refuse bad options even if there is no input."""
        model = self.open_model()
        if self.blend is not None:
            self.options["blend"] = parse_weights(self.blend, model.styles)
        model.rewrite([], **self.options)
        return model

    def identity(self) -> dict[str, object]:
        """Name all that a text's rewrite depends on."""
        model = self.model
        parts = [model.fingerprint, model._config.model_dump_json()]
        if name := self.options["mapping"]:
            parts.append(model._mappings[name]._files()[CONFIG].decode())
        settings = {"blend": self.blend, "server": self.server, "device": self.device}
        return {"model": parts, **self.options, **settings}

    def batch_sizes(self) -> BatchSizes:
        """Choose batches that keep the model efficient, and take it about half a minute at most."""
        config = self.model._config
        if not config.is_pretrained:
            return CHUNKS
        is_untaught = any(self.options.get(name) for name in ("paraphrase", "blend", "also"))
        is_chat = config.has_chat_model and (is_untaught or not config.student_leads)
        requests = self.requests or 0
        largest = max(_CHAT_BATCH if is_chat else _STUDENT_BATCH, _TEXTS_A_REQUEST * requests)
        return BatchSizes(max(_FIRST_BATCH, requests), largest)

    def checked(self, texts: list[str], **options: Any) -> list[str]:
        """Refuse these texts or their own options as `rewrite` would, without the wait."""
        self.model.rewrite([], **self.options | options)
        return text_list(texts)

    def rewrite(self, journal: Journal, texts: list[str], **options: Any) -> list[Rewrite]:
        """Rewrite a batch, unless the journal has its results already."""

        def work() -> list[Any]:
            results = self.model.rewrite(texts, **self.options | options)
            return [(own.text, own.status, own.reason, own.choices) for own in results]

        answers = journal.answer([texts, options], work) if texts else []
        return [
            Rewrite(source, text, status, reason, [Choice(*choice) for choice in choices])
            for source, (text, status, reason, choices) in zip(texts, answers, strict=True)
        ]
