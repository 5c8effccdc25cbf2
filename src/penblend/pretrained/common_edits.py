"""Recognising a common kind of edit in a few pairs, by their offset in a sentence encoder's space.

A dozen pairs are too few to count words in, but their mean offset already points one way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.pretrained.examples import Encode, Pair

_LEAST_COSINE = 0.25  # between two mean offsets; unrelated edits reach about 0.2


class _Edit(NamedTuple):
    backward: str
    forward: str
    pairs: Sequence[Pair]


_EDITS = [
    _Edit(
        "Make it rude.",
        "Take out all rudeness, insults and swearing.",
        [
            ("What the hell is this crap?", "What is this?"),
            ("The damn train is fucking late.", "The train is late."),
            ("Only a stupid idiot would buy that shit.", "Nobody should buy that."),
            ("Get your ass over here, moron.", "Come over here."),
        ],
    ),
    _Edit(
        "Make it casual.",
        "Make it formal.",
        [
            ("gonna b late lol", "I am afraid that I will be late."),
            ("can u gimme that thing", "Could you please give me that item?"),
            ("yeah nah thats no good", "Unfortunately, that is not acceptable."),
            ("thx dude", "Thank you very much."),
        ],
    ),
    _Edit(
        "Use harder words.",
        "Use plain, everyday words.",
        [
            ("They commenced the construction of a residence.", "They started to build a house."),
            ("Numerous individuals require assistance.", "Many people need help."),
            ("The legislation prohibits purchasing it.", "The law bans buying it."),
            ("It deteriorated substantially.", "It got much worse."),
        ],
    ),
    _Edit(
        "Use archaic English throughout.",
        "Use modern English throughout.",
        [
            ("Thou hast spoken unto me.", "You have spoken to me."),
            ("He goeth whither he will.", "He goes where he wants."),
            ("Behold, ye shall have thy reward.", "Look, you will have your reward."),
            ("Wherefore art thou sad?", "Why are you sad?"),
        ],
    ),
    _Edit(
        "Make it curt.",
        "Make it warm and friendly.",
        [
            ("Wait outside.", "Would you mind waiting outside? Thanks so much!"),
            ("No tables left.", "I'm so sorry, but we have no tables left."),
            ("Come on Friday.", "We'd love to see you on Friday!"),
            ("Done.", "Good news, it's all done. Let me know if I can help."),
        ],
    ),
    _Edit(
        "Make it negative.",
        "Make it positive.",
        [
            ("I hate this awful job.", "I hope this job gets better."),
            ("The day was terrible.", "The day was great."),
            ("I will never manage it.", "I can learn to manage it."),
            ("The room was dirty.", "The room was clean."),
        ],
    ),
]


def common_edit(pairs: Sequence[Pair], encode: Encode) -> tuple[str, str]:
    """Give the instructions into the pairs' sources and their targets, if the edit is known."""
    offsets = torch.stack([_mean_offset(edit.pairs, encode) for edit in _EDITS])
    cosines = torch.cosine_similarity(offsets, _mean_offset(pairs, encode))
    nearest = int(cosines.abs().argmax())
    backward, forward, _ = _EDITS[nearest]
    if cosines[nearest].abs() < _LEAST_COSINE:
        return "", ""
    return (backward, forward) if cosines[nearest] > 0 else (forward, backward)


def _mean_offset(pairs: Sequence[Pair], encode: Encode) -> Tensor:
    old, new = (encode(side) for side in zip(*pairs, strict=True))
    return (new - old).mean(0)
