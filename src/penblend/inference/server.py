"""A chat model behind an OpenAI-compatible server, such as Ollama, llama.cpp or vLLM."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cached_property
from threading import Thread
from typing import Any
from urllib.parse import unquote, urldefrag

import torch

from penblend.corpus.arguments import check_range
from penblend.errors import PenblendError
from penblend.inference.chat import Chat, without_system_role
from penblend.inference.endpoint import BadRequest, Endpoint
from penblend.inference.replies import answer_in
from penblend.protocols import Candidate, SamplingParams

_USUAL_REQUESTS, _MOST_REQUESTS = 4, 256  # at once
_TRIAL_REQUESTS = 4  # by which a server that only gives empty replies is found
_ALTERNATIVE_TEMPERATURE = 0.8  # for every reply to a chat but the first, which is greedy
_THINKING_TOKENS = 4000  # allowed to a model that refuses not to think
# Servers differ in which of the first two turns thinking off. Not all take any of the three.
_EXTENSIONS = {
    "reasoning_effort": "none",
    "chat_template_kwargs": {"enable_thinking": False},
    "logprobs": True,
}
_REFUSABLE = *_EXTENSIONS, "max_tokens", "temperature", "top_p", "seed", "system"

_Job = tuple[Chat, dict[str, Any]]  # with its sampling fields


class ServerBackend:
    """The part of the URL after # names the model. It learns which fields the server refuses."""

    def __init__(self, url: str, requests: int | None = None) -> None:
        self._requests = _USUAL_REQUESTS if requests is None else requests
        check_range("requests", self._requests, 1, _MOST_REQUESTS, whole=True)
        address, self._named = urldefrag(url)
        self._endpoint = Endpoint(address)
        self._refused: frozenset[str] = frozenset()
        self._has_answered = False

    def complete(self, chats: Sequence[Chat], count: int = 1) -> list[list[Candidate]]:
        """Each reply is a request of its own, since many servers ignore `n`."""
        samplings = [
            {"temperature": _ALTERNATIVE_TEMPERATURE if attempt else 0, "seed": attempt}
            for attempt in range(count)
        ]
        replies = iter(self._replies([(chat, own) for chat in chats for own in samplings]))
        return [_distinct([c for _ in samplings for c in next(replies)]) for _ in chats]

    def sample(self, chats: Sequence[Chat], params: SamplingParams) -> list[list[Candidate]]:
        decoding = params.decoding
        seeds = torch.randint(2**31, (len(chats),), generator=decoding.generator).tolist()
        shared = {"temperature": decoding.temperature, "top_p": decoding.top_p}
        jobs = zip(chats, (shared | {"seed": seed} for seed in seeds), strict=True)
        return self._replies(list(jobs))

    @cached_property
    def _model(self) -> str:
        if self._named:
            return unquote(self._named)
        with _in_openai_form():
            names = [model["id"] for model in self._endpoint.call("models")["data"]]
        if len(names) != 1:
            raise PenblendError(
                f"End the server's URL with #MODEL. It has: {', '.join(names[:20]) or 'none'}."
            )
        return names[0]

    def _replies(self, jobs: Sequence[_Job]) -> list[list[Candidate]]:
        """Send all the jobs, but only a few at first if the server has never answered."""
        trial = 0 if self._has_answered else _TRIAL_REQUESTS
        with _in_openai_form():
            choices = self._choices(jobs[:trial])
            self._check_not_empty(choices)
            choices += self._choices(jobs[trial:])
            return [_candidates(c, chat) for c, (chat, _) in zip(choices, jobs, strict=True)]

    def _choices(self, jobs: Sequence[_Job]) -> list[dict[str, Any]]:
        """Ask for the replies concurrently. After a failure or Ctrl-C, no more are asked for."""
        futures: list[Future[dict[str, Any]]] = [Future() for _ in jobs]
        waiting = iter(list(zip(jobs, futures, strict=True)))

        def work() -> None:
            for job, future in waiting:
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(self._choice(job))
                    except Exception as error:
                        future.set_exception(error)

        try:
            # Python would not exit until an executor's threads had their slow replies.
            for _ in range(min(self._requests, len(jobs))):
                Thread(target=work, daemon=True).start()
            return [future.result() for future in futures]
        except Exception:  # unlike Ctrl-C, a failure leaves no request running behind it
            wait([future for future in futures if not future.cancel()])
            raise
        finally:
            for future in futures:
                future.cancel()

    def _check_not_empty(self, choices: Sequence[dict[str, Any]]) -> None:
        self._has_answered |= any(answer_in(_content(choice)) for choice in choices)
        if choices and not self._has_answered:
            cause = "Check that its model is a chat model."
            if any(choice.get("finish_reason") == "length" for choice in choices):
                cause = "Its model spends every token on thinking. Turn that off, or use another."
            raise PenblendError(f"The server's replies are empty. {cause}")

    def _choice(self, job: _Job) -> dict[str, Any]:
        """Ask for one reply, again without each field that the server's error names."""
        while True:
            refused = self._refused
            try:
                answer = self._endpoint.call("chat/completions", self._body(*job, refused))
            except BadRequest as error:
                named = {f for f in _REFUSABLE if re.search(rf"(?i)\b{f}\b", error.server_message)}
                if not (more := named - refused or _EXTENSIONS.keys() - refused):
                    raise
                self._refused |= more
            else:
                return next(iter(answer["choices"]), {})

    def _body(self, chat: Chat, sampling: dict[str, Any], refused: frozenset[str]) -> Any:
        messages = without_system_role(chat.messages) if "system" in refused else chat.messages
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        may_think = "reasoning_effort" in refused and "max_tokens" in refused
        optional = {name: v for name, v in (_EXTENSIONS | sampling).items() if name not in refused}
        return optional | {
            "model": self._model,
            "messages": [message._asdict() for message in messages],
            limit: chat.max_tokens + (_THINKING_TOKENS if may_think else 0),
        }


def _content(choice: dict[str, Any]) -> str:
    return choice.get("message", {}).get("content") or ""


def _candidates(choice: dict[str, Any], chat: Chat) -> list[Candidate]:
    """Make the choice's one candidate, if it has one. With no logprobs, its own is 0."""
    text = answer_in(_content(choice), chat.source.text if chat.source else "")
    if not text or choice.get("finish_reason") == "length":
        return []
    tokens = (choice.get("logprobs") or {}).get("content") or []
    return [Candidate(text, sum(token["logprob"] or 0 for token in tokens))]


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    firsts: dict[str, Candidate] = {}
    for candidate in candidates:
        firsts.setdefault(candidate.text, candidate)
    return sorted(firsts.values(), key=lambda candidate: -candidate.logprob)


@contextmanager
def _in_openai_form() -> Iterator[None]:
    try:
        yield
    except PenblendError:
        raise
    except (LookupError, AttributeError, TypeError, ValueError):
        raise PenblendError("The server's answer is not in OpenAI's form. Check its URL.") from None
