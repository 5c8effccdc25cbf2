"""No damage to a document gives a traceback or a hang, and a rewrite that changes nothing is exact.

Each case comes from its seed. FUZZ_SEEDS=2000 runs more of them.
"""

import os
import re
import signal
from contextlib import contextmanager
from random import Random

import pytest
from lxml import etree
from marked_samples import drawn
from scripted import rewrite_file, thorough
from zipped import parts_of, zipped
from zipped_samples import SAMPLES, fixed

from penblend import PenblendError
from penblend.text.documents.formats import MARKED_KINDS, paragraphs_of

SEEDS = range(int(os.environ.get("FUZZ_SEEDS", 15)))
MOST_SECONDS = 5  # of CPU time for one case, which takes about a hundredth of a second
SIGNS = [
    *"\\{}[]()<>$%&#*_`~^@|:!-\"' \t\n\r\x00\x0c\x85\xa0\u2028\ufeff\u0301İ猫😀",
    *("\n\n", "\r\n", "&#0;", "&#10;", "&#x", "<!--", "<![", "<?", "]]>", "```", "-->", "..."),
]


@contextmanager
def case(seed):
    """Fail if the work hangs, and name the seed of any failure."""
    handler = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail(f"Seed {seed} hangs."))
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    try:
        yield Random(seed)
    except Exception as error:
        error.add_note(f"Seed {seed}")
        raise
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def mutated(text, random):
    """Drop, repeat, move or replace a few stretches of a text."""
    for _ in range(random.randint(1, 6)):
        start, other = (random.randrange(len(text) + 1) for _ in range(2))
        end = start + random.choice([0, 1, 1, 3, 20])
        choices = ["", text[start:end] * random.choice([2, 30]), text[other : other + 12]]
        text = text[:start] + random.choice([*choices, *random.sample(SIGNS, 3)]) + text[end:]
    return text


def rearranged(text, random):
    """Move, empty or rename a few elements of XML, so that it stays well-formed."""
    root = etree.fromstring(text.encode())
    for _ in range(random.randint(1, 8)):
        element, other = random.choices(list(root.iter())[1:] or [root], k=2)
        match random.randrange(5):
            case 0 if element not in [other, *other.iterancestors()]:
                other.insert(0, element)
            case 1:
                element.tag = other.tag
            case 2:
                element.attrib.clear()
            case 3:
                element.text = random.choice(["", " ", "\t", "\r\n", "`", "a & <b>", "猫。😀"])
            case 4:
                element.tail = other.text
    return etree.tostring(root, encoding="unicode")


def rewrites(source, seed, **options):
    """Return a file's copy and its thorough rewrite, or nothing if it is refused in one line."""
    outputs = [source.with_stem(name) for name in ("same", "new")]
    for output in outputs:
        output.unlink(missing_ok=True)
    try:
        rewrite_file(source, outputs[0], str, **options)
    except PenblendError as error:
        assert source.name in str(error) and "\n" not in str(error)
        assert list(source.parent.iterdir()) == [source]
        return []
    rewrite_file(source, outputs[1], thorough(seed), **options)
    return outputs


@pytest.mark.parametrize(
    ("suffix", "all_prose"),
    [
        *((suffix, False) for suffix in (".md", ".mdx", ".html", ".tex", ".srt", ".vtt", ".txt")),
        *((suffix, True) for suffix in (".md", ".mdx", ".html", ".tex")),
    ],
)
def test_a_text_format(tmp_path, suffix, all_prose):
    source, read = tmp_path / f"a{suffix}", 0
    for seed in SEEDS:
        with case(seed) as random:
            source.write_bytes(mutated(fixed(drawn(suffix, seed)), random).encode())
            options = {"encoding": "utf-8", "as_text": suffix == ".txt", "all_prose": all_prose}
            if outputs := rewrites(source, seed, **options):
                old, same, new = (path.read_bytes() for path in (source, *outputs))
                assert same == old
                assert len(new.splitlines()) == len(old.splitlines())
                read += 1
    assert read > len(SEEDS) / 5  # most LaTeX is refused, for a bracket that is never closed


@pytest.mark.parametrize(
    ("suffix", "opening"),
    [
        (".md", "\\begin{a}" + " " * 300 + "\n"),
        (".html", "<a b='"),
        (".tex", "\\iffalse " + " " * 50),
    ],
    ids=[".md", ".html", ".tex"],
)
def test_no_end_is_sought_again_for_each_opening(suffix, opening):
    source = "It was bad.\n" + opening * (20_000 if suffix == ".html" else 3000)
    with case(0):
        passages = MARKED_KINDS[suffix](source.splitlines(True))
        assert "".join(passage.source for passage in passages) == source


@pytest.mark.parametrize("all_prose", [False, True])
@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_zipped_format(tmp_path, suffix, all_prose):
    (make, blocks, part), source, read = SAMPLES[suffix], tmp_path / f"a{suffix}", 0
    for seed in SEEDS:
        with case(seed) as random:
            parts = make(fixed("".join(random.sample(blocks, len(blocks)))))
            damage = random.choice([mutated, rearranged, rearranged, None])
            zipped(source, parts | {part: damage(parts[part], random)} if damage else parts)
            if not damage:  # to the zip itself, whose index is at its end
                content = bytearray(source.read_bytes())
                content[-random.randint(1, random.choice([300, len(content)]))] ^= 1 << seed % 8
                source.write_bytes(content)
            diff = suffix in (".docx", ".odt") and seed % 2
            if outputs := rewrites(source, seed, diff=diff, all_prose=all_prose):
                old, same, new = map(parts_of, (source, *outputs))
                assert same.keys() == old.keys() == new.keys()
                assert same | {part: b""} == old | {part: b""} == new | {part: b""}
                assert same[part] == old[part]
                assert re.search(r"\w", " ".join(paragraphs_of(outputs[1], None))) or same == new
                if damage is not mutated:
                    etree.fromstring(new[part])
                read += 1
    assert read > len(SEEDS) / 3
