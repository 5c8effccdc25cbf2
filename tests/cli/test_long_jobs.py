"""`rewrite` and `augment` write as they go, and a resumed run equals an unbroken one."""

import csv
import os
import re
import signal
import threading
import time
import zipfile

import docx
import pytest
from commands import forked
from mock_chat import chatting
from scripted_chat import use_word_models, word_vectors
from toy import REQUESTS, complaints, praised, write_csv

import penblend
from penblend import PenblendError
from penblend.api.model import Placement
from penblend.api.rewrite import prompted_model
from penblend.checks.models import CheckingModels
from penblend.cli import progress
from penblend.cli.progress import Meter
from penblend.inference import endpoint
from penblend.inference.chat import Chat, Message
from penblend.inference.downloads import MULTILINGUAL_ENTAILMENT, NAME_FINDER, VERIFIER_BASE
from penblend.inference.server import ServerBackend
from penblend.pretrained.engine import LanguageEngine
from penblend.protocols import Options
from penblend.rewriting.formats import Formats
from penblend.rewriting.inputs import stream_input
from penblend.rewriting.journal import Journal
from penblend.rewriting.pipeline import Rewriting
from penblend.rewriting.selection import Verdict
from penblend.storage.folders import exclusive

LINES = complaints(30)  # in batches of 2, 4, 8 and 16
DONE = 14  # of them, before the last batch
TEXT = "".join(f"{line}\n" for line in LINES)
PRAISED = [praised(line) for line in LINES]
PREPARE = CheckingModels.prepare
RESUMED = "-o", "out.csv", "--resume"


@pytest.fixture
def server(monkeypatch):
    """It praises, and hangs up when it is asked for its `fatal` text."""

    def answer(text, *_):
        if text == server.fatal:
            raise ConnectionError
        return praised(text)

    use_word_models(monkeypatch)
    monkeypatch.setattr(endpoint, "_RETRY_SECONDS", ())
    with chatting(answer) as server:
        server.fatal, server.handle_error = "", lambda *_: None
        yield server


@pytest.fixture
def rewrite(cli, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text(TEXT)

    def run(*flags, style="kind", stdin=""):
        return cli("rewrite", "--as", style, "--server", server.url, *flags, stdin=stdin)

    return run


def broken(server, command, *flags, **more):
    """Run a command that fails in its last batch."""
    server.fatal = LINES[26]
    outcome = command(*flags, **more)
    assert outcome.status == 1
    server.fatal = ""
    return outcome


def asked(server, since):
    """Find the lines that the server was sent, after its first so many requests."""
    last = [request["messages"][-1]["content"] for request in server.requests[since:]]
    return {line for line in LINES if any(line in content for content in last)}


def names(folder):
    return {path.name for path in folder.iterdir()}


def contents(path):
    """A .docx file is a zip, whose index has the time at which it was written."""
    if path.suffix != ".docx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(path):
    if path.suffix == ".docx":
        document = docx.Document()
        for line in LINES:
            document.add_paragraph(line)
        document.save(path)
    elif path.suffix == ".csv":
        write_csv(path, enumerate(LINES), ("id", "text"))
    else:
        path.write_bytes(TEXT.replace("\n", "\r\n\r\n").encode("utf-16"))
    return path


@pytest.mark.parametrize(
    ("source", "suffix", "flags"),
    [
        (None, ".jsonl", ["-n=2"]),
        ("in.csv", ".csv", []),
        ("in.md", ".md", []),
        ("in.docx", ".docx", []),
    ],
)
def test_after_a_failed_request_resuming_gives_an_unbroken_runs_file(
    rewrite, server, tmp_path, source, suffix, flags
):
    flags = [*flags, "-i", saved(tmp_path / source)] if source else flags
    whole, output = tmp_path / f"whole{suffix}", tmp_path / f"out{suffix}"
    unbroken = rewrite(*flags, "-o", whole, stdin=TEXT)
    before = names(tmp_path)
    (message,) = broken(server, rewrite, *flags, "-o", output, stdin=TEXT).err.splitlines()
    assert "server" in message and f"{output}.journal" in message and "--resume" in message
    assert not output.exists()
    since = len(server.requests)
    resumed = rewrite(*flags, "-o", output, "--resume", "--requests=9", stdin=TEXT)
    assert contents(output) == contents(whole)
    assert resumed.err == f"Resuming from {output}.journal.\n{unbroken.err}"
    done = 16 if suffix in (".md", ".docx") else DONE  # a document starts with a larger batch
    assert asked(server, since) == set(LINES[done:])
    assert names(tmp_path) == before | {output.name}


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): contents(path) for path in files}


@pytest.fixture
def docs(tmp_path):
    """Its documents have `LINES`, in the order of their names."""
    (folder := tmp_path / "docs").joinpath("guide").mkdir(parents=True)
    (folder / "a.md").write_text("# A\n\n" + "\n\n".join(LINES[:10]) + "\n")
    (folder / "guide" / "b.txt").write_text("".join(f"{line}\n" for line in LINES[10:20]))
    document = docx.Document()
    for line in LINES[20:]:
        document.add_paragraph(line)
    document.save(folder / "z.docx")
    return folder


def test_a_folder_is_one_job_that_can_be_resumed(rewrite, server, docs, tmp_path):
    unbroken = rewrite("-i", docs, "-o", "whole")
    assert (unbroken.status, unbroken.err) == (0, "3 files written\n1 skipped: headings\n")
    whole = tree(tmp_path / "whole")
    assert sorted(whole) == ["a.md", "guide/b.txt", "z.docx"]
    assert whole["guide/b.txt"].decode().splitlines() == PRAISED[10:20]
    assert [p.text for p in docx.Document("whole/z.docx").paragraphs] == PRAISED[20:]

    flags, before = ("-i", docs, "-o", "docs/out"), names(docs)  # inside the input, too
    assert "--resume" in broken(server, rewrite, *flags).err
    assert "--resume" in rewrite(*flags).err and not (docs / "out").exists()
    since = len(server.requests)
    assert rewrite(*flags, "--resume").err.endswith(unbroken.err)
    assert (tree(docs / "out"), names(docs)) == (whole, before | {"out"})
    assert asked(server, since) == set(LINES[20:])


def test_a_folders_other_files_are_listed_and_links_stay_inside(rewrite, server, docs, tmp_path):
    for name in "logo.png", "Makefile", "data.csv", ".notes.txt", "torn.docx":
        (docs / name).write_text("The soup was awful, in secret.\n")
    (tmp_path / "secret.txt").write_text("The soup was awful, in secret.\n")
    links = {"out.txt": "../secret.txt", "up": "..", "again": "guide", "loop.md": "loop.md"}
    for name, target in (links | {"same.md": "a.md"}).items():
        (docs / name).symlink_to(target)
    (tmp_path / "out").mkdir()
    closing = rewrite("-i", docs, "-o", "out").err
    assert set(tree(tmp_path / "out")) == {"a.md", "guide/b.txt", "same.md", "z.docx"}
    assert "secret" not in str(server.requests)
    assert "2 files skipped: a link out of the folder (out.txt, up)" in closing
    assert "4 files skipped: not a document (Makefile, data.csv, logo.png, loop.md)" in closing
    assert re.search(r"1 file skipped: torn.docx is not a readable .* \(torn.docx\)", closing)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-i", "docs"], "--output"),
        (["-i", "docs", "-o", "out", "--json"], "--json"),
        (["-i", "docs", "-o", "docs"], "is the input too"),
        (["-i", "docs", "-o", "docs/guide"], "already exists"),
        (["-i", "empty", "-o", "out"], "no document"),
    ],
)
def test_a_folder_job_that_cannot_start_writes_nothing(rewrite, docs, tmp_path, flags, cause):
    (tmp_path / "empty").mkdir()
    before = set(tmp_path.rglob("*"))
    outcome = rewrite(*flags)
    assert (outcome.status, cause in outcome.err, set(tmp_path.rglob("*"))) == (1, True, before)


def test_python_rewrites_a_folder_and_names_each_place(server, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (docs / "a.txt").write_text(f"{LINES[0]}\n{PRAISED[1]}\n")
    (docs / "b.png").touch()
    model = prompted_model("kind", None, None, Placement(server=server.url))
    report = model.rewrite_file(docs, tmp_path / "out")
    assert (report.rewritten, [*report.unchanged.values()]) == (1, [["a.txt:2"]])
    assert report.skipped == {"b.png (not a document)": 1}
    assert (tmp_path / "out" / "a.txt").read_text().splitlines() == PRAISED[:2]


def test_a_mail_as_an_argument_or_on_standard_input(rewrite):
    mail = f"{LINES[0]}\n\n-- \n{LINES[1]}\n\nOn 3/3/25 at 9:00, Bo wrote:\n> {LINES[2]}"
    expected = mail.replace(LINES[0], PRAISED[0]).split("\n")
    assert rewrite(stdin=mail).lines == expected
    assert rewrite(mail, LINES[3]).lines == [*expected, PRAISED[3]]
    assert PRAISED[1] in rewrite("--lines=single", stdin=mail).lines


def test_finished_work_is_kept_from_every_other_run(rewrite, server, tmp_path):
    flags = "-i", "in.txt", "-o", "out.txt"
    broken(server, rewrite, *flags)
    assert (tmp_path / "out.txt.partial").read_text().splitlines() == PRAISED[:DONE]
    assert (tmp_path / "out.txt.journal").stat().st_mode & 0o077 == 0
    (tmp_path / "other.txt").write_text("Nothing here was in the first.\n")
    kept = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for outcome, cause in [
        (rewrite(*flags), "Add --resume"),
        (rewrite(*flags, "--resume", "--strength=2"), "differs in: strength."),
        (rewrite(*flags, "--resume", "--json"), "differs in: json."),
        (rewrite(*flags, "--resume", style="warm"), "differs in: model."),
        (rewrite("-i", "other.txt", "-o", "out.txt", "--resume"), "differs in: input."),
        (rewrite("-o", "out.txt", "--resume", stdin=""), "differs in: input."),
    ]:
        assert outcome.status == 1 and cause in outcome.err
    with exclusive(tmp_path / "out.txt"):
        assert "Another run" in rewrite(*flags, "--resume").err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == kept


@pytest.mark.parametrize("flags", [[], ["-i", "in.txt"]])
def test_after_an_edit_the_finished_sentences_are_kept(rewrite, server, tmp_path, flags):
    broken(server, rewrite, *flags, "-o", "out.txt", stdin=TEXT)
    edited = [LINES[20], *LINES[8:DONE], *LINES[:3], LINES[21]]
    (tmp_path / "in.txt").write_text(text := "".join(f"{line}\n" for line in edited))
    since = len(server.requests)
    assert rewrite(*flags, "-o", "out.txt", "--resume", stdin=text).status == 0
    assert (tmp_path / "out.txt").read_text().splitlines() == list(map(praised, edited))
    assert asked(server, since) == {LINES[20], LINES[21]}


def test_a_line_that_the_server_refuses_is_named_and_the_job_goes_on(rewrite, server):
    server.refuses = lambda body: "No." * (LINES[8] in body["messages"][-1]["content"])
    outcome = rewrite(*LINES[:10])
    assert outcome.lines == [*PRAISED[:8], LINES[8], PRAISED[9]]
    assert outcome.err == "1 unchanged: the server refused it (line 9)\n"


def test_one_long_line_keeps_its_finished_sentences(rewrite, server, tmp_path):
    broken(server, rewrite, "-o", "out.txt", stdin=" ".join(LINES))
    since = len(server.requests)
    rewrite("-o", "out.txt", "--resume", stdin=" ".join(LINES))
    assert (tmp_path / "out.txt").read_text() == " ".join(PRAISED) + "\n"
    assert asked(server, since) == set(LINES[DONE:])


def test_a_repeated_sentence_is_in_the_batch_that_an_unbroken_run_gives_it(
    rewrite, server, tmp_path, monkeypatch
):
    def by_batch(rewriting, pieces, contexts):
        if server.fatal in pieces:
            raise PenblendError("It failed.")
        return [Verdict({f"{piece} {len(pieces)}": 0}) for piece in pieces]

    monkeypatch.setattr(Rewriting, "outcomes", by_batch)
    text = TEXT.replace(LINES[3], LINES[0]).replace(LINES[20], LINES[0])
    broken(server, rewrite, "-o", "out.txt", stdin=text)
    rewrite("-o", "out.txt", "--resume", stdin=text)
    assert (tmp_path / "out.txt").read_text() == rewrite(stdin=text).out


def test_a_program_resumes_a_file(server, tmp_path):
    penblend.train([], describe={"kind": "kind"}).save(tmp_path / "model")
    model = penblend.load(tmp_path / "model", server=server.url)
    source, output, server.fatal = saved(tmp_path / "in.csv"), tmp_path / "out.csv", LINES[26]
    with pytest.raises(PenblendError):
        model.rewrite_file(source, output)
    since, server.fatal = len(server.requests), ""
    with pytest.raises(PenblendError, match="differs in: also"):
        model.rewrite_file(source, output, resume=True, also="shorter")
    assert model.rewrite_file(source, output, resume=True).rewritten == len(LINES)
    assert asked(server, since) == set(LINES[DONE:])


def test_a_program_rewrites_with_no_model(server):
    for style in {"style": "kind"}, {"like": PRAISED[5:]}:
        results = penblend.rewrite(LINES[:2], server=server.url, strength=2, **style)
        assert [result.text for result in results] == PRAISED[:2]
    with pytest.raises(PenblendError, match="Describe the style"):
        penblend.rewrite(LINES, server=server.url)


def test_what_all_the_texts_need_is_fetched_before_the_first_batch(
    rewrite, server, tmp_path, monkeypatch
):
    def prepare(engine, request, texts):
        prepared.append((len(server.requests), list(texts)))

    prepared = []
    monkeypatch.setattr(LanguageEngine, "prepare", prepare)
    for flags in ["-i", "in.txt"], ["-i", saved(tmp_path / "in.csv")], []:
        rewrite(*flags, "--plain", stdin=TEXT)
        server.requests.clear()
    penblend.rewrite(LINES, style="kind", server=server.url, plain=True)
    rewrite("--strength=0", stdin=TEXT)
    assert prepared == [(0, LINES)] * 4


def test_a_typed_line_is_answered_before_the_next_is_read(model):
    typed = iter(LINES)
    source = stream_input([typed], Formats(), typed=True)
    next(source.lines(model._job(Options("positive"), source, Journal()).verdicts))
    assert next(typed) == LINES[1]


@pytest.mark.parametrize("is_cut", [True, False])
def test_a_cut_or_damaged_record_is_done_again(rewrite, server, tmp_path, is_cut):
    flags, journal = ("-i", "in.txt", "-o", "out.txt"), tmp_path / "out.txt.journal"
    broken(server, rewrite, *flags)
    text = journal.read_text()
    journal.write_text(text[:-9] if is_cut else text.replace(PRAISED[9], PRAISED[9].upper()))
    broken(server, rewrite, *flags, "--resume")
    assert journal.read_text() == text
    rewrite(*flags, "--resume")
    assert (tmp_path / "out.txt").read_text().splitlines() == PRAISED


def test_with_no_finished_work_nothing_is_left_and_nobody_elses_file_is_used(
    rewrite, server, tmp_path
):
    server.fatal = LINES[0]
    assert "--resume" not in rewrite("-i", "in.txt", "-o", "out.txt").err
    assert names(tmp_path) == {"in.txt"}
    assert "--output" in rewrite("Go.", "--resume").err
    assert "from the beginning" in rewrite(LINES[1], "-o", "new.txt", "--resume").err
    for name, cause in ("a.partial", "has no journal"), ("b.journal", "not a journal"):
        (tmp_path / name).write_text("Mine.")
        assert cause in rewrite("Go.", "-o", name[0], "--resume").err
        assert (tmp_path / name).read_text() == "Mine."


def test_a_bad_line_or_row_is_found_before_any_work(rewrite, server, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT * 50 + "x" * 2_000_000)
    (tmp_path / "a.jsonl").write_text('{"text": "It was poor."}\n' * 50 + '{"text": "\\ud83d"}')
    assert "Line 1501" in rewrite("-i", "a.txt").err
    assert "Text 51" in rewrite("-i", "a.jsonl").err
    assert not server.requests


# The command takes SIGTERM as it does Ctrl-C, which a background job would ignore.
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_loses_only_the_batch_in_hand(rewrite, server, tmp_path, stop):
    reached, released = threading.Event(), threading.Event()

    def answer(text, *_):
        if text == LINES[26]:
            reached.set()
            released.wait(60)
        return praised(text)

    server.answer, output = answer, tmp_path / "out.txt"
    flags = "--plain", "-i", tmp_path / "in.txt", "-o", output  # which needs no ranker's models
    process, errors = forked("rewrite", "--as=kind", "--server", server.url, *flags)
    with errors:
        assert reached.wait(60)
        assert (tmp_path / "out.txt.partial").read_text().splitlines() == PRAISED[:DONE]
        os.kill(process.pid, stop)
        process.join(30)  # though a reply is still awaited
        released.set()
        assert process.exitcode == (130 if stop == signal.SIGTERM else -9)
        assert stop == signal.SIGKILL or re.search("Interrupted.*--resume", errors.read())
    since = len(server.requests)
    rewrite(*flags, "--resume")
    assert output.read_text().splitlines() == PRAISED
    assert asked(server, since) == set(LINES[DONE:])
    assert names(tmp_path) == {"in.txt", "out.txt"}


@pytest.fixture
def augment(cli, server, tmp_path, monkeypatch):
    """Its server adds a word to a real row, and fails once it has had `most` requests."""

    def answer(text, instruction, seed):
        if server.most and len(server.requests) > server.most:
            raise ConnectionError
        row = text if text in dict(REQUESTS) else REQUESTS[seed % len(REQUESTS)][0]
        return f"{row[:-1]} by door {seed % 997} now please{row[-1]}"

    def run(*flags, header=("Query", "Intent"), most=None):
        server.requests.clear()
        server.most = most
        data = write_csv(tmp_path / "data.csv", REQUESTS, header)
        return cli("augment", data, "-n=4", "--server", server.url, "--requests=1", *flags)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("penblend.api.augment.SentenceEncoder", lambda *_: word_vectors)
    server.answer = answer
    return run


@pytest.mark.parametrize("flag", ["--seed=3", "--paraphrase"])
def test_a_resumed_augment_equals_an_unbroken_one(augment, server, tmp_path, flag):
    unbroken = augment(flag, "-o", "whole.csv")
    count, whole = len(server.requests), (tmp_path / "whole.csv").read_text()
    assert "--resume" in augment(flag, "-o", "out.csv", most=count - 1).err
    begun = (tmp_path / "out.csv.partial").read_text()
    assert whole.startswith(begun) and len(begun.splitlines()) > 1
    assert "differs in: seed." in augment("--seed=4", *{flag} - {"--seed=3"}, *RESUMED).err
    assert augment(flag, *RESUMED).err.endswith(unbroken.err)
    assert len(server.requests) <= count / 2
    assert (tmp_path / "out.csv").read_text() == whole
    assert names(tmp_path) == {"data.csv", "whole.csv", "out.csv"}


@pytest.mark.parametrize(
    ("header", "columns"), [(("Query", "Intent"), ["Query", "Intent"]), (None, ["text", "label"])]
)
def test_augment_resumes_with_no_seed_and_writes_plain_utf_8(augment, tmp_path, header, columns):
    augment("-o", "out.csv", header=header, most=20)
    assert augment(*RESUMED, header=header).err.startswith("Resuming")
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        assert list(next(csv.DictReader(file))) == columns


def test_a_wait_is_reported_while_it_lasts(rewrite, server, monkeypatch):
    monkeypatch.setattr(progress, "_SHORTEST_SILENCE", 0.01)
    server.answer = lambda text, *_: time.sleep(0.2 * (text in LINES[::26])) or praised(text)
    said = rewrite(stdin=" ".join(LINES)).err
    assert re.search(r"Rewriting: 0 of 30 sentences, 0:\d\d so far", said)
    assert re.search(r"Rewriting: 14 of 30 sentences, 0:\d\d left", said)


def test_the_time_left_counts_neither_loading_nor_replayed_work(monkeypatch):
    now = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    meter = Meter("Rewriting", "rows", 9000)
    for now[0], count, timed in (1, 1000, False), (2, 1000, False), (90, 8, True), (122, 16, True):
        meter.advance(count, timed)
    assert meter.status() == "Rewriting: 2,024 of 9,000 rows, 3:52:32 left"


@pytest.mark.parametrize("requests", [1, 12])
def test_so_many_requests_are_at_a_server_at_once(requests):
    together, inside, counts = threading.Barrier(requests, timeout=30), [], []

    def answer(text, *_):
        if text != "First.":
            inside.append(text)
            together.wait()
            time.sleep(0.01)
            counts.append(len(inside))
            inside.pop()
        return "Done."

    with chatting(answer) as server:
        server.socket.listen(64)
        backend = ServerBackend(server.url, requests)
        backend.complete([Chat([Message("user", "First.")], 9)])
        proposals = backend.complete([Chat([Message("user", "Go.")], 9)] * 3 * requests)
        assert all(proposal.candidates for proposal in proposals)
    assert max(counts) == requests


def test_a_number_of_requests_is_checked(rewrite, model_folder):
    assert "from 1 to 256" in rewrite("Go.", "--requests=0").err
    with pytest.raises(PenblendError, match="for a server"):
        penblend.load(model_folder, requests=8)


def test_a_line_that_the_server_refuses_is_left_with_the_reason_and_the_job_goes_on(
    rewrite, server, tmp_path
):
    server.refuses = lambda body: LINES[8] in body["messages"][-1]["content"] and "Filtered"
    outcome = rewrite("-i", "in.txt", "-o", "out.txt")
    assert (outcome.status, outcome.err) == (0, "1 unchanged: the server refused it (line 9)\n")
    assert (tmp_path / "out.txt").read_text().splitlines() == [*PRAISED[:8], LINES[8], *PRAISED[9:]]


def test_a_server_that_falls_silent_is_a_failure_that_can_be_resumed(rewrite, server, tmp_path):
    healthy = server.answer
    server.answer = lambda *request: healthy(*request) if len(server.requests) < 9 else ""
    outcome = rewrite("-i", "in.txt", "-o", "out.txt")
    assert outcome.status == 1 and re.search("replies are empty.*--resume", outcome.err)
    server.answer = healthy
    assert rewrite("-i", "in.txt", "-o", "out.txt", "--resume").status == 0
    assert (tmp_path / "out.txt").read_text().splitlines() == PRAISED


def test_what_a_late_line_needs_is_fetched_before_the_first_request(
    rewrite, server, tmp_path, monkeypatch
):
    fetched = {}
    monkeypatch.setattr(CheckingModels, "prepare", PREPARE)
    for module in "verifier", "models":
        monkeypatch.setattr(
            f"penblend.checks.{module}.download",
            lambda model: fetched.update({model.name: len(server.requests)}),
        )
    assert rewrite("-i", "in.txt").status == 0
    assert fetched == {VERIFIER_BASE: 0, NAME_FINDER: 0}
    server.requests.clear()
    (tmp_path / "in.txt").write_text(f"{TEXT}Das Essen war gestern leider nicht gut.\n")
    assert rewrite("-i", "in.txt").status == 0
    assert fetched == {VERIFIER_BASE: 0, NAME_FINDER: 0, MULTILINGUAL_ENTAILMENT: 0}


def test_like_takes_one_author_of_a_chat_and_sends_no_other(cli, server, tmp_path):
    lines = (f"1/2/24, 09:00 - {'Bo' if n % 2 else 'Ana'}: {text}" for n, text in enumerate(LINES))
    (chat := tmp_path / "chat.txt").write_text("\n".join(lines))
    outcome = cli(
        "rewrite", "--like", chat, "--only", "Ana", "--server", server.url, "It is awful."
    )
    sent = {text for text in LINES if text in str(server.requests)}
    assert outcome.status == 0 and sent and sent <= {*LINES[::2]}
