"""A model behind an OpenAI-compatible server, such as Ollama, llama.cpp or vLLM."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote, urldefrag

from penblend.corpus.corpus import tidy
from penblend.engines.pretrained.asking.lessons import Lesson
from penblend.engines.pretrained.writing.lines import Copied
from penblend.errors import PenblendError
from penblend.extras import require_extra

_SECONDS, _RETRIES, _AT_ONCE = 120, 4, 4
_VARIED = 0.8  # the temperature of every answer but the first
_SPARE_TOKENS = 32
_ONLY = " The user gives one sentence at a time. Answer with its rewrite alone, on one line."


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


class ServerTeacher:
    """The URL's fragment names the model. A user's text is a message of its own."""

    def __init__(self, url: str) -> None:
        require_extra("remote")
        import openai

        if not is_url(url):
            raise PenblendError(
                "Give the server as a URL, such as http://localhost:11434/v1#MODEL."
            )
        address, self._named = urldefrag(url)
        self._client = openai.OpenAI(
            base_url=address,
            api_key=os.environ.get("OPENAI_API_KEY") or "none",  # the client insists on one
            timeout=_SECONDS,
            max_retries=_RETRIES,
            # The text goes to the address that the user gave, and to no other.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    @cached_property
    def model(self) -> str:
        if self._named:
            return unquote(self._named)
        with _reaching():
            names = [model.id for model in self._client.models.list()]
        if len(names) != 1:
            raise PenblendError(
                f"End the server's URL with #MODEL. It has: {', '.join(names[:20]) or 'none'}."
            )
        return names[0]

    def answers(
        self, lesson: Lesson, sources: Sequence[Copied], count: int
    ) -> list[dict[str, float]]:
        """Each is a request of its own, since many servers ignore `n`."""
        shown = [{"role": "system", "content": lesson.instruction + _ONLY}]
        for old, new in lesson.pairs:
            shown += [{"role": "user", "content": old}, {"role": "assistant", "content": new}]
        ask = partial(self._answer, self.model, shown)
        texts = [source for source, _ in sources for _ in range(count)]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            found = list(pool.map(ask, texts, [*range(count)] * len(sources)))
        return [
            dict.fromkeys(filter(None, found[start : start + count]), 0)
            for start in range(0, len(found), count)
        ]

    def _answer(self, model: str, shown: list[Any], source: str, attempt: int) -> str:
        """Empty if there is none, or if it was cut short."""
        with _reaching():
            choices = self._client.chat.completions.create(
                model=model,
                messages=[*shown, {"role": "user", "content": source}],
                temperature=_VARIED * bool(attempt),
                seed=attempt,
                max_tokens=len(source) + _SPARE_TOKENS,
            ).choices
            if not choices or choices[0].finish_reason == "length":
                return ""
            return tidy((choices[0].message.content or "").strip().partition("\n")[0])


@contextmanager
def _reaching() -> Iterator[None]:
    import openai

    try:
        yield
    except openai.APIStatusError as error:
        hint = " It takes its key from OPENAI_API_KEY." * (error.status_code in (401, 403))
        hint += " Check the model's name, and the URL's /v1." * (error.status_code == 404)
        said = (
            "" if error.status_code == 401 else f" {tidy(error.message)[:200]}"
        )  # may quote the key
        raise PenblendError(
            f"The server refused with status {error.status_code}.{hint}{said}"
        ) from None
    except openai.APIError as error:
        raise PenblendError(f"The server did not answer: {error.message}") from None
    except (AttributeError, TypeError, ValueError):  # the client does not check what it is sent
        raise PenblendError("The server's answer is not in OpenAI's form. Check its URL.") from None
