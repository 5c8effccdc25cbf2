"""The trained model, as users hold it."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch
from numpy.typing import ArrayLike

from penblend.api.registry import described_engine, placed, plan_of, read_engine
from penblend.corpus.arguments import check_range, text_list, vector_rows
from penblend.corpus.glossaries import GlossarySource, read_glossary
from penblend.corpus.layout import GUESS, Layout
from penblend.corpus.styles.controls import Attributes
from penblend.corpus.styles.target import Controls
from penblend.corpus.tables import frame_table, is_frame
from penblend.emb2emb.codec import Vectors
from penblend.emb2emb.mapping import Fgim
from penblend.emb2emb.mapping import Mapping as LearnedMapping
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference.devices import Device, chosen_device
from penblend.pretrained.voices import Voice, Voices, with_a_voice
from penblend.protocols import Engine, Options, VectorMove, VectorSpace
from penblend.rewriting.folders import check_output, path_input
from penblend.rewriting.formats import Formats
from penblend.rewriting.inputs import Input
from penblend.rewriting.job import Job
from penblend.rewriting.journal import Journal
from penblend.rewriting.pipeline import Rewriting
from penblend.rewriting.reconstruction import reconstructed
from penblend.rewriting.report import Report
from penblend.rewriting.requests import request_for
from penblend.rewriting.results import Rewrite
from penblend.rewriting.resumable import resumable
from penblend.rewriting.rows import rewrite_rows, row_controls, row_texts
from penblend.storage.checked import CheckedFolder
from penblend.storage.config import ModelConfig
from penblend.storage.folders import exclusive, is_vacant, replace_files
from penblend.storage.hub import local_folder
from penblend.storage.names import CONFIG, MAPPINGS, WEIGHTS
from penblend.text.glossary import Glossary
from penblend.training.checkpoints import model_files
from penblend.training.plan import Plan
from penblend.writing.options import GenerateOptions
from penblend.writing.pipeline import Generation, Sample


class Abilities(NamedTuple):
    """It says what a model can do, for the reports and the page."""

    writes: bool
    blends: bool
    takes_constraints: bool
    temperature: float | None  # at which it writes, unless the user gives one
    rewrites: bool
    restyles: bool
    has_vectors: bool
    attributes: Attributes
    summary: str


class Placement(NamedTuple):
    """It says where a model's pretrained parts run."""

    device: Device = "auto"
    server: str | None = None
    requests: int | None = None


class Model:
    """`penblend.train` and `penblend.load` make one. Several threads may share it."""

    def __init__(self, engine: Engine, metrics: bytes, placement: Placement | None = None) -> None:
        self._engine, self._metrics, self._placement = engine, metrics, placement or Placement()
        self._mappings: dict[str, LearnedMapping] = {}

    def __repr__(self) -> str:
        return f"<penblend.Model recipe={self._engine.config.recipe!r} styles={self.styles}>"

    @property
    def _config(self) -> ModelConfig:
        return self._engine.config

    @property
    def _abilities(self) -> Abilities:
        engine, sampler = self._engine, self._engine.sampler
        return Abilities(
            writes=bool(sampler),
            blends=bool(sampler and sampler.blends),
            takes_constraints=bool(sampler and sampler.takes_constraints),
            temperature=sampler.temperature if sampler else None,
            rewrites=engine.rewrites,
            restyles=engine.restyles,
            has_vectors=bool(engine.vectors),
            attributes=engine.attributes,
            summary=engine.summary,
        )

    @property
    def styles(self) -> list[str]:
        return list(self._engine.config.styles)

    @property
    def dim(self) -> int:
        """Give the length of a sentence vector."""
        return self._vectors().dim

    @property
    def slots(self) -> tuple[int, int]:
        """Say how many token slots a vector starts with, and the width of each."""
        return self._vectors().slots

    @cached_property
    def fingerprint(self) -> str:
        """Give a hash that is equal for models that have the same vocabulary and weights."""
        return self._engine.fingerprint

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model's folder atomically. `overwrite` replaces a model, and nothing else."""
        folder = Path(folder)
        with exclusive(folder):
            if not is_vacant(folder):
                if not overwrite:
                    raise PenblendError(
                        f"{folder} already exists. Pass overwrite=True to replace it."
                    )
                CheckedFolder(folder)
            replace_files(folder, self._stale_mappings(folder) | self._files())

    def _stale_mappings(self, folder: Path) -> dict[str, bytes | None]:
        """Mark for removal the files of the folder's mappings that were fitted to another model."""
        stale: dict[str, bytes | None] = {}
        for path in folder.glob(f"{MAPPINGS}/[!.]*/"):
            try:
                LearnedMapping.load(path, self)
            except PenblendError:
                stale |= {f"{MAPPINGS}/{path.name}/{name}": None for name in (CONFIG, WEIGHTS)}
        return stale

    def _files(self) -> dict[str, bytes | None]:
        """List the folder's files. None marks one that it must not keep."""
        mappings = {
            f"{MAPPINGS}/{name}/{file}": content
            for name, mapping in self._mappings.items()
            for file, content in mapping._files().items()
        }
        return model_files(self._engine, self._metrics) | mappings

    def _planner(self) -> Callable[..., Plan]:
        """Give `plan_of` for a run that starts from this model."""
        return partial(plan_of, init=self._engine)

    def _described(self, description: str) -> "Model":
        """Make a model of a described style, which loads nothing that this one has loaded."""
        return Model(described_engine(description, self._engine), b"", self._placement)

    def _vectors(self) -> VectorSpace:
        if self._engine.vectors is None:
            raise self._inability("has no sentence vector", "tiny")
        return self._engine.vectors

    def _inability(self, what: str, recipe: str) -> PenblendError:
        return PenblendError(
            f"A model of the recipe {self._engine.config.recipe} {what}. For that, train one with "
            f"--recipe {recipe}."
        )

    @torch.inference_mode()
    def encode(self, texts: str | Iterable[str]) -> Vectors:
        """Make vectors [texts, dim], with no label. A text too long for one vector is refused."""
        return self._vectors().encode(text_list(texts))

    @torch.inference_mode()
    def decode(self, vectors: ArrayLike) -> list[str]:
        """Write one sentence for each row of `vectors` [n, dim]."""
        rows = vector_rows(vectors, self.dim)
        return self._vectors().decode(rows) if len(rows) else []

    def continues_word(self, slots: Vectors) -> list[bool]:
        """Say for each of `slots` [n, width] whether its token is glued to the one before."""
        return self._vectors().continues_word(slots)

    @property
    def _codec_details(self) -> VectorSpace:
        return self._vectors()

    def token_loss(self, vectors: torch.Tensor, targets: Sequence[str]) -> torch.Tensor:
        """Find the mean cross-entropy of the targets' tokens, with a gradient for `vectors`."""
        return self._vectors().token_loss(vectors, text_list(targets))

    @torch.inference_mode()
    def reconstruct(self, texts: str | Iterable[str]) -> list[str]:
        """Pass each text through the vector and back, and a long one piece by piece."""
        return reconstructed(text_list(texts), self._vectors(), self._engine.fits)

    @torch.inference_mode()
    def interpolate(self, first: str, last: str, steps: int = 7) -> list[str]:
        """Write `steps` sentences on a path between two texts' vectors, the ends included."""
        check_range("steps", steps, 2, 1000, whole=True)
        vectors, ends = self._vectors(), text_list([first, last])
        if not all(map(str.strip, ends)):
            raise PenblendError("A walk needs a sentence at each end, and one is blank.")
        return [first, *vectors.between(ends[0], ends[1], steps - 2), last]

    def generate(
        self,
        n: int = 10,
        *,
        style: str | None = None,
        blend: Mapping[str, float] | None = None,
        mix: Mapping[str, float] | None = None,
        seed: int | None = None,
        temperature: float | None = None,
        top_p: float = 1,
        beam: int = 1,
        independent: bool = False,
        raw: bool = False,
        start: str = "",
        about: str = "",
        sentences: int = 1,
    ) -> list[Sample]:
        """Write `n` new sentences in one `style`, each a `blend` of styles, or a `mix` of them.

        With none of the three, the styles are mixed evenly. `independent` blends a separate draw
        from each Gaussian. `raw` keeps every draw; otherwise repeats, loops, invented words
        and training lines are dropped, with a warning if fewer than `n` remain.
        On a pretrained model, each sample can begin with `start`, be `about` a topic, and run to
        several `sentences`.
        """
        options = GenerateOptions(
            n,
            style,
            blend,
            mix,
            seed,
            temperature,
            top_p,
            beam,
            independent,
            raw,
            start,
            about,
            sentences,
        )
        return list(chain.from_iterable(self._generated(options)))

    @torch.inference_mode()
    def _generated(self, options: GenerateOptions) -> Iterator[list[Sample]]:
        """Do what `generate` does, a round at a time."""
        if (sampler := self._engine.sampler) is None:
            raise self._inability("writes no new sentences", "default")
        yield from Generation(sampler, options).rounds(self.styles)

    @torch.inference_mode()
    def rewrite(
        self,
        texts: str | Iterable[str],
        to: str | None = None,
        *,
        from_style: str | None = None,
        strength: float = 1,
        keep: str | Iterable[str] = (),
        change_names: bool = False,
        controls: Mapping[str, float | str] | None = None,
        candidates: int | None = None,
        guidance: float = 0,
        plain: bool = False,
        mapping: str | None = None,
        fgim: Fgim = None,
        n: int = 1,
        blend: Mapping[str, float] | None = None,
        paraphrase: bool = False,
        also: str = "",
        proofread: bool = False,
        glossary: GlossarySource | None = None,
    ) -> list[Rewrite]:
        """Rewrite each text into the style `to`, which for a model of pairs defaults to the target.

        `strength` 0 returns the input, and more changes more. Numbers, links, placeholders and the
        `keep` terms survive exactly, and so do names, unless the training pairs change them or
        `change_names` is set. `plain` is one greedy pass that checks nothing. `controls` asks a
        model of pairs for a `length` ratio, a share of `new` words, or an attribute's value.
        `mapping` names a saved mapping to move the vector, and `fgim` refines its answer.
        Each result has up to `n` different `choices`. In place of `to`, a pretrained model of
        labelled text takes a `blend` of styles, or can `paraphrase` a text in its own style.
        `also` is one more instruction to the chat model, such as "shorter". In place of any style,
        `proofread` mends only errors. `glossary` is a table's path, or a dict from each term to
        what to say instead, with None for a term to keep.
        """
        options = Options(
            to=to,
            from_style=from_style,
            strength=strength,
            keep=keep,
            change_names=change_names,
            controls=controls,
            candidates=candidates,
            guidance=guidance,
            plain=plain,
            mapping=mapping,
            fgim=fgim,
            n=n,
            blend=blend,
            paraphrase=paraphrase,
            also=also,
            proofread=proofread,
            glossary=glossary,
        )
        table = frame_table(texts) if is_frame(texts) else None
        sources = row_texts(table, GUESS) if table else text_list(texts)
        rewriting = self._rewriting(options)
        rows = row_controls(table, rewriting) if table else [{}] * len(sources)
        if sources:
            rewriting.prepare(sources, rows)

        def with_controls(alike: list[str], controls: Controls) -> list[Rewrite]:
            return rewriting.with_controls(controls).of(alike)

        return rewrite_rows(with_controls, sources, [{"controls": row} for row in rows])

    def rewrite_file(
        self,
        source: str | os.PathLike[str],
        output: str | os.PathLike[str],
        to: str | None = None,
        *,
        resume: bool = False,
        diff: bool = False,
        as_text: bool = False,
        text: str | None = None,
        header: bool | None = None,
        separator: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        lines: Literal["single", "wrapped"] | None = None,
        **options: Any,
    ) -> Report:
        """Rewrite a document's prose or a table's column into a new file, and say what to read.

        If `source` is a folder, its documents are rewritten into the new folder `output`.
        `resume` goes on with an interrupted call. `diff` shows the edits, as tracked changes in a
        .docx file. `as_text` reads any file as plain text. `text` names a table's column, and the
        five after it override other guesses. The other options are those of `rewrite`.
        """
        source, output, wanted = Path(source), Path(output), Options(to, **options)
        layout = Layout(
            text=text,
            header=header,
            separator=separator,
            sheet=sheet,
            encoding=encoding,
            lines=lines,
        )
        formats = Formats(
            layout=layout,
            as_text=as_text,
            all_prose=wanted.proofread,
            output=output,
            diff=diff,
            scored=wanted.n != 1,
        )
        check_output(output, source)
        with resumable(output, resume) as journal:
            content = path_input(source, formats)
            content.save(self._job(wanted, content, journal).verdicts, output)
        return content.report

    def check(
        self, texts: str | Iterable[str], *, glossary: GlossarySource | None = None
    ) -> list[Voice]:
        """Give each text's likeliest `style`, and the `shares` of all. No chat model is loaded.

        `avoided` has the terms that the model's glossary, or this one, would replace.
        """
        terms = Glossary(self._config.glossary | read_glossary(glossary))
        voices = self._voices(text_list(texts))
        return [voice._replace(avoided=terms.breaches(voice.text)) for voice in voices]

    @property
    def _has_voices(self) -> bool:
        return bool(with_a_voice(self._engine.examples))

    @cached_property
    def _voices(self) -> Voices:
        return Voices(self._engine.examples, chosen_device(self._placement.device))

    def _rewriting(self, options: Options) -> Rewriting:
        mapped = {name: partial(_mapped, mapping) for name, mapping in self._mappings.items()}
        return Rewriting(self._engine, request_for(options, self._engine, mapped))

    @torch.inference_mode()
    def _job(self, options: Options, source: Input, journal: Journal) -> Job:
        """Start the job of `rewrite_file`, or of the command."""
        rewriting, (device, server, requests) = self._rewriting(options), self._placement
        # With no journal to keep, the weights need not be hashed.
        parts = [self.fingerprint, self._config.model_dump_json()] if journal.path else []
        if options.mapping:
            parts.append(self._mappings[options.mapping]._files()[CONFIG].decode())
        identity = {"model": parts, "server": server, "device": device}
        return Job(rewriting, source, journal, identity, requests)


def _mapped(mapping: LearnedMapping, options: Options) -> tuple[Sequence[str], int, VectorMove]:
    style = mapping._target(options.to, options.fgim)
    move = partial(mapping._moved, style=style, strength=options.strength, fgim=options.fgim)
    return mapping.styles, style, move


def load(
    folder: str | os.PathLike[str],
    *,
    server: str | None = None,
    requests: int | None = None,
    device: Device = "auto",
) -> Model:
    """Open a folder or a hub id. This checks every file, and runs no code from any of them.

    With the URL of an OpenAI-compatible `server`, that takes the place of the model's chat
    model, and so is sent its examples and your texts, in 4 `requests` at once unless you say.
    """
    checked = CheckedFolder(local_folder(Path(folder)))
    placement = Placement(device, server, requests)
    model = Model(placed(read_engine(checked), *placement), checked.metrics(), placement)
    for path in sorted(checked.folder.glob(f"{MAPPINGS}/[!.]*/")):
        if is_vacant(path):
            continue
        try:
            model._mappings[path.name] = LearnedMapping.load(path, model)
        except PenblendError as error:  # the model itself is whole, and stays usable
            warnings.warn(f"A mapping is left out: {error}", PenblendWarning, stacklevel=2)
    return model
