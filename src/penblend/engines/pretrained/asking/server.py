"""A model behind an OpenAI-compatible server, such as Ollama, llama.cpp or vLLM."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag

from penblend.corpus.corpus import tidy
from penblend.engines.pretrained.asking.lessons import Lesson, Pair
from penblend.engines.pretrained.writing.lines import Copied
from penblend.errors import PenblendError
from penblend.extras import require_extra

_SECONDS, _RETRIES, _AT_ONCE = 120, 4, 4
_VARIED = 0.8  # the temperature of every answer but the first
_SPARE_TOKENS = 32
_ONLY = " The user gives one sentence at a time. Answer with its rewrite alone, on one line."


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


class Question(NamedTuple):
    instruction: str
    turns: Sequence[Pair]  # earlier questions, and their answers
    text: str
    most_tokens: int
    seed: int
    temperature: float
    top_p: float = 1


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
        questions = [
            Question(
                lesson.instruction + _ONLY,
                lesson.pairs,
                text,
                len(text) + _SPARE_TOKENS,
                n,
                _VARIED * bool(n),
            )
            for text, _ in sources
            for n in range(count)
        ]
        found = self.replies(questions)
        return [
            dict.fromkeys(filter(None, found[start : start + count]), 0)
            for start in range(0, len(found), count)
        ]

    def replies(self, questions: Sequence[Question]) -> list[str]:
        """Each one's first line; empty if there is none, or if it was cut short."""
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(partial(self._reply, self.model), questions))

    def _reply(self, model: str, question: Question) -> str:
        messages: list[Any] = [{"role": "system", "content": question.instruction}]
        for old, new in question.turns:
            messages += [{"role": "user", "content": old}, {"role": "assistant", "content": new}]
        with _reaching():
            choices = self._client.chat.completions.create(
                model=model,
                messages=[*messages, {"role": "user", "content": question.text}],
                temperature=question.temperature,
                top_p=question.top_p,
                seed=question.seed,
                max_tokens=question.most_tokens,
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
