"""A chat model behind an OpenAI-compatible server, such as Ollama, llama.cpp or vLLM."""

import logging
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cached_property
from threading import Lock, Thread
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag

import torch

from penblend.corpus.arguments import check_range
from penblend.errors import PenblendError, ServerFailure
from penblend.inference.chat import Chat, Message, without_system_role
from penblend.inference.endpoint import Endpoint, Rejection
from penblend.inference.replies import answer_in, without_thoughts
from penblend.protocols import Candidate, Proposal, SamplingParams
from penblend.text.faults import Fault, Kind

_USUAL_REQUESTS, _MOST_REQUESTS = 4, 256  # at once
_TRIAL_REQUESTS = 4  # by which a server that never answers is found
_ALTERNATIVE_TEMPERATURE = 0.8  # for every reply to a chat but the first, which is greedy
_THINKING_TOKENS = 4000  # allowed to a model that cannot stop thinking
# Servers differ in which of these turns thinking off, and not all take either.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
_HARMLESS = Message("user", 'Rewrite:\n"Thank you for the letter."')

_log = logging.getLogger("penblend")


class _Job(NamedTuple):
    chat: Chat
    sampling: dict[str, Any]  # fields of the request


class _Reply(NamedTuple):
    text: str = ""  # less any thoughts
    logprob: float = 0  # which is 0 if the server gives none
    is_cut_short: bool = False
    has_thought: bool = False
    rejection: Rejection | None = None


class ServerBackend:
    """The part of the URL after # names the model. It learns which fields the server refuses."""

    def __init__(self, url: str, requests: int | None = None) -> None:
        self._requests = _USUAL_REQUESTS if requests is None else requests
        check_range("requests", self._requests, 1, _MOST_REQUESTS, whole=True)
        address, self._named = urldefrag(url)
        self._endpoint, self._learning = Endpoint(address), Lock()
        self._dropped: frozenset[str] = frozenset()
        self._thinking_tokens = 0
        self._answered: _Job | None = None  # the latest that got a reply

    def prepare(self) -> None:
        """Do nothing, since a server's model is not downloaded."""

    def complete(self, chats: Sequence[Chat], count: int = 1) -> list[Proposal]:
        """Make a request for each reply, since many servers ignore `n`."""
        samplings = [
            {"temperature": _ALTERNATIVE_TEMPERATURE if attempt else 0, "seed": attempt}
            | ({"logprobs": True} if count > 1 else {})
            for attempt in range(count)
        ]
        replies = iter(
            self._replies([_Job(chat, fields) for chat in chats for fields in samplings])
        )
        return [_proposal(chat, [next(replies) for _ in samplings]) for chat in chats]

    def sample(self, chats: Sequence[Chat], params: SamplingParams) -> list[list[Candidate]]:
        """Draw each reply with a seed of its own."""
        decoding = params.decoding
        seeds = torch.randint(2**31, (len(chats),), generator=decoding.generator).tolist()
        shared = {"temperature": decoding.temperature, "top_p": decoding.top_p, "logprobs": True}
        jobs = list(map(_Job, chats, (shared | {"seed": seed} for seed in seeds)))
        replies = zip(chats, self._replies(jobs), strict=True)
        return [_proposal(chat, [reply]).candidates for chat, reply in replies]

    @cached_property
    def _model(self) -> str:
        if self._named:
            return unquote(self._named)
        with _in_openai_form():
            names = [model["id"] for model in self._endpoint.items("models", "data")]
        if len(names) != 1:
            raise PenblendError(
                f"End the server's URL with #MODEL. It has: {', '.join(names[:20]) or 'none'}."
            )
        return names[0]

    def _replies(self, jobs: Sequence[_Job]) -> list[_Reply]:
        """Send all the jobs, but only a few at first if the server has never answered."""
        trial, replies = 0 if self._answered else _TRIAL_REQUESTS, []
        for group in jobs[:trial], jobs[trial:]:
            found = self._concurrently(group)
            if not all(reply.text for reply in found):
                self._check_health(group[0])
            replies += found
        return replies

    def _check_health(self, job: _Job) -> None:
        """Tell a failing server from a text that it will not take, with one that it should."""
        chat = job.chat._replace(messages=[*job.chat.messages[:-1], _HARMLESS])
        reply = self._reply(self._answered or job._replace(chat=chat))
        if reply.rejection:
            raise reply.rejection
        if not reply.text:
            cause = "Check that it is well, and that its model is a chat model."
            if reply.is_cut_short:
                cause = "Its model spends every token on thinking. Turn that off, or use another."
            raise ServerFailure(f"The server's replies are empty. {cause}")

    def _concurrently(self, jobs: Sequence[_Job]) -> list[_Reply]:
        """Ask for the replies. After a failure or Ctrl-C, no more are asked for."""
        futures: list[Future[_Reply]] = [Future() for _ in jobs]
        waiting = iter(list(zip(jobs, futures, strict=True)))

        def work() -> None:
            for job, future in waiting:
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(self._reply(job))
                    except Exception as error:
                        future.set_exception(error)
                        return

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

    def _reply(self, job: _Job) -> _Reply:
        """Ask, and again without each field that an error names, or with room to think.

        Later requests take such a change only if it got a reply.
        """
        dropped, thinking_tokens = self._dropped, self._thinking_tokens
        fields = *_NO_THINKING, *job.sampling, "max_tokens", "system"
        while True:
            try:
                reply = self._request(job, dropped, thinking_tokens)
            except Rejection as rejection:
                named = {f for f in fields if re.search(rf"(?i)\b{f}\b", rejection.server_message)}
                if named <= dropped:
                    return _Reply(rejection=rejection)
                dropped |= named
                continue
            # A server may hide the thoughts, and then they show only as a reply with no text.
            if reply.is_cut_short and (reply.has_thought or not reply.text) and not thinking_tokens:
                thinking_tokens = _THINKING_TOKENS
                continue
            if reply.text:
                self._learn(job, dropped, thinking_tokens)
            return reply

    def _learn(self, job: _Job, dropped: frozenset[str], thinking_tokens: int) -> None:
        with self._learning:
            for field in sorted(dropped - self._dropped):
                _log.warning("The server refuses %r, so requests go without it.", field)
            self._answered, self._dropped = job, self._dropped | dropped
            self._thinking_tokens = max(self._thinking_tokens, thinking_tokens)

    def _request(self, job: _Job, dropped: frozenset[str], thinking_tokens: int) -> _Reply:
        chat, sampling = job
        messages = without_system_role(chat.messages) if "system" in dropped else chat.messages
        limit = "max_completion_tokens" if "max_tokens" in dropped else "max_tokens"
        body = {name: v for name, v in (_NO_THINKING | sampling).items() if name not in dropped}
        body |= {
            "model": self._model,
            "messages": [message._asdict() for message in messages],
            limit: chat.max_tokens + thinking_tokens,
        }
        choice: Any = next(iter(self._endpoint.items("chat/completions", "choices", body)), {})
        with _in_openai_form():
            tokens = (choice.get("logprobs") or {}).get("content") or []
            message = choice.get("message", {})
            text = without_thoughts(content := message.get("content") or "")
            return _Reply(
                text.strip(),
                sum(token["logprob"] or 0 for token in tokens),
                choice.get("finish_reason") in ("length", "content_filter"),
                bool(
                    text != content or message.get("reasoning_content") or message.get("reasoning")
                ),
            )


def _proposal(chat: Chat, replies: Sequence[_Reply]) -> Proposal:
    """List the different whole answers, the likeliest first, or else say why there is none."""
    logprobs: dict[str, float] = {}
    for reply in replies:
        if not reply.is_cut_short and (answer := answer_in(reply.text, chat.source_text)):
            logprobs.setdefault(answer, reply.logprob)
    if logprobs:
        return Proposal(sorted(map(Candidate._make, logprobs.items()), key=lambda c: -c.logprob))
    rejection = next((reply.rejection for reply in replies if reply.rejection), None)
    return Proposal(
        [], Fault(Kind.REJECTED, rejection.quoted) if rejection else Fault(Kind.NO_REPLY)
    )


@contextmanager
def _in_openai_form() -> Iterator[None]:
    try:
        yield
    except (LookupError, AttributeError, TypeError):
        raise ServerFailure("The server's answer is not in OpenAI's form. Check its URL.") from None
