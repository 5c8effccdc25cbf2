"""The warm process. Most of these commands are lines of Python, so that none waits for torch."""

import gc
import os
import pty
import re
import signal
import socket
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from scripted_chat import use_word_models
from toy import POLITE

from penblend.cli import warm_client, warm_process
from penblend.inference import local
from penblend.inference.downloads import Pinned
from penblend.inference.reuse import keeping_models, reused

# Python imports this as it starts. `penblend verify CODE` then loads a model, and runs the code.
_STAND_IN = """
import os, signal, sys, time, types
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores both
signal.signal(signal.SIGTSTP, signal.SIG_DFL)
from penblend.cli import warm_client
warm_client._SILENT_SECONDS, warm_client._TURN_SECONDS = 0.05, float(os.getenv("TURN", 30))
warm_client._ANSWER_SECONDS = float(os.getenv("ANSWER", 30))

def main():
    from penblend.inference.reuse import reused
    reused(object)
    print(os.getpid(), flush=True)
    exec(sys.argv[2], globals())
    sys.exit(0)

if os.getenv("PYTHON_WHOLE"):  # a name that reaches the warm process as it starts
    with open(os.path.join(os.path.dirname(__file__), "latest"), "w") as latest:
        latest.write(str(os.getpid()))
else:
    import penblend.cli
    penblend.cli.main = sys.modules["penblend.cli.main"] = types.SimpleNamespace(main=main)
    sys.modules["penblend.inference.downloads"] = types.SimpleNamespace(Pinned=tuple)
"""
_PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Shell:
    def __init__(self, site):
        self.site, self.processes = site, []

    def start(self, code="", *more, command="verify", options=None, **variables):
        """Start a command, and note as its `runner` the process that runs it."""
        client = self.launch(command, code, *more, options=options, **variables)
        client.runner = int(client.stdout.readline())
        self.follow(client.runner)
        return client

    def launch(self, *arguments, options=None, **variables):
        command = [sys.executable, "-m", "penblend", *map(str, arguments)]
        options = _PIPES | {"env": os.environ | variables, "text": True} | (options or {})
        client = subprocess.Popen(command, **options)
        self.follow(client.pid)
        return client

    def run(self, *arguments, stdin=None, **options):
        client = self.start(*arguments, **options)
        client.out, client.err = rest_of(client, stdin)
        return client

    def follow(self, pid):
        with suppress(psutil.NoSuchProcess):
            self.processes.append(psutil.Process(pid))


def rest_of(client, stdin=None):
    with client:
        if client.stdin:
            client.stdin.write(stdin or "")
            client.stdin.close()
        return client.stdout.read(), client.stderr.read()


def state(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status()
    return psutil.STATUS_ZOMBIE


def soon(holds):
    deadline = time.monotonic() + 30
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.01)
    return holds()


def ends(pid):
    return soon(lambda: state(pid) == psutil.STATUS_ZOMBIE)


@pytest.fixture
def shell(tmp_path_factory, monkeypatch):
    site = tmp_path_factory.mktemp("w")  # a socket's path must be short
    (site / "sitecustomize.py").write_text(_STAND_IN)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(site))
    monkeypatch.setenv("PENBLEND_KEEP_ALIVE", "60")
    yield (shell := Shell(site))
    for process in shell.processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_each_command_has_its_own_streams_folder_environment_and_status(shell, tmp_path):
    code = (
        "print(sys.stdin.readline().strip(), os.getenv('MOOD'), sys.argv[3:]);"
        "open('made', 'w').close(); print('said', file=sys.stderr); sys.exit(len(sys.argv))"
    )
    first = shell.run(
        code, "é\n", stdin="one\nunread\n", options={"cwd": tmp_path, "umask": 0o077}, MOOD="glad"
    )
    second = shell.run(code, stdin="two\n", options={"cwd": shell.site, "umask": 0o022})
    assert first.runner == second.runner != first.pid
    assert (first.out, first.err, first.returncode) == ("one glad ['é\\n']\n", "said\n", 4)
    assert (second.out, second.err, second.returncode) == ("two None []\n", "said\n", 3)
    assert [(f / "made").stat().st_mode & 0o777 for f in (tmp_path, shell.site)] == [0o600, 0o644]

    idle = psutil.Process(first.runner)
    assert idle.cwd() == "/" and "glad" not in idle.environ().values()
    assert code not in idle.cmdline() and not idle.net_connections("inet")
    assert (shell.site / f"penblend-{os.geteuid()}").stat().st_mode & 0o777 == 0o700


def test_the_whole_command_reports_a_mistake_and_with_no_model_leaves_no_process(shell):
    client = shell.launch("rewrite", "--as=kind", "-i", "absent.txt", PYTHON_WHOLE="1")
    out, err = rest_of(client)
    assert (client.returncode, out) == (1, "") and re.fullmatch("error: .*absent.txt.*\n", err)
    shell.follow(runner := int((shell.site / "latest").read_text()))
    assert runner != client.pid and ends(runner)


def test_it_ends_when_idle_or_stopped_but_never_within_a_command(shell, cli):
    assert ends(shell.run(PENBLEND_KEEP_ALIVE="0.05").runner)
    assert "No background process" in cli("stop").err

    runner = shell.run().runner
    assert "has ended" in cli("stop").err and ends(runner)

    busy = shell.start("print(input())")
    assert "after its command" in cli("stop").err
    assert rest_of(busy, "whole\n") == ("whole\n", "") and ends(busy.runner)


def test_other_settings_an_upgrade_and_training_each_end_it(shell):
    first = shell.run()
    second = shell.run(HF_HUB_OFFLINE="true")
    assert second.runner != first.runner and ends(first.runner)
    (shell.site / "torch-9.0.dist-info").mkdir()
    third = shell.run(HF_HUB_OFFLINE="true")
    assert third.runner != second.runner and ends(second.runner)
    training = shell.run(command="train")
    assert training.runner == training.pid and ends(third.runner)


def test_an_edit_to_any_file_of_the_package_is_another_identity(tmp_path, monkeypatch):
    monkeypatch.setattr(warm_client, "_PACKAGE", tmp_path)
    (tmp_path / "__pycache__").mkdir()
    (adapter := tmp_path / "english.safetensors").touch()
    before = warm_client._identity()
    (tmp_path / "__pycache__" / "main.pyc").touch()
    assert warm_client._identity() == before
    os.utime(adapter, (1, 1))
    assert warm_client._identity() != before


@pytest.mark.parametrize(
    "cause", ["off", "help", "tiny", "own file", "platform", "open folder", "open parent", "link"]
)
def test_a_command_runs_in_its_own_process(shell, monkeypatch, cause):
    folder, arguments = shell.site / f"penblend-{os.geteuid()}", ["rewrite", "--as=kind"]
    match cause:
        case "off":
            monkeypatch.setenv("PENBLEND_KEEP_ALIVE", "0")
        case "help":
            arguments.append("--help")
        case "tiny":
            arguments[1] = str(Path(__file__).parents[1] / "fixtures" / "format-2" / "copying")
        case "own file":
            arguments.append("--input=/dev/fd/63")
        case "platform":
            monkeypatch.delattr(socket, "send_fds")
        case "open folder":
            folder.mkdir()
            folder.chmod(0o755)
        case "open parent":
            shell.site.chmod(0o777)
        case "link":
            (shell.site / "elsewhere").mkdir(0o700)
            folder.symlink_to("elsewhere")
    assert warm_client.run_warm(arguments) is None
    assert not (folder / "socket").exists()


@pytest.mark.parametrize("setting", ["5m", "-1", "nan", "inf"])
def test_a_bad_setting_is_named(monkeypatch, setting):
    monkeypatch.setenv("PENBLEND_KEEP_ALIVE", setting)
    with pytest.raises(SystemExit, match="PENBLEND_KEEP_ALIVE must be a number of seconds"):
        warm_client.run_warm(["rewrite"])


def test_a_second_command_waits_for_a_short_one_and_not_for_a_long_one(shell):
    long = shell.start("input()")
    impatient = shell.run(TURN="0.05")
    assert impatient.runner == impatient.pid and impatient.returncode == 0
    patient = shell.launch("verify", "")
    assert "Waiting" in patient.stderr.readline()
    rest_of(long, "\n")
    assert int(rest_of(patient)[0]) == long.runner


_READY = "print('ready', flush=True)"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_saves_its_work_and_ends_the_process(shell, number):
    client = shell.start(f"try: {_READY}; time.sleep(60)\nfinally: print('saved')")
    client.stdout.readline()
    client.send_signal(number)
    assert (rest_of(client), client.returncode) == (("saved\n", ""), 130)
    assert ends(client.runner)


def test_ctrl_z_pauses_the_work_and_killing_the_command_ends_it(shell, tmp_path):
    def pause():
        client.send_signal(signal.SIGTSTP)
        assert soon(lambda: state(client.pid) == psutil.STATUS_STOPPED)
        assert soon(lambda: not grows())

    def grows():
        before = work.stat().st_size
        time.sleep(0.1)
        return work.stat().st_size > before

    (work := tmp_path / "work").touch()
    code = "while True: open('work', 'a').write('.'); time.sleep(0.001)"
    client = shell.start(code, options={"cwd": tmp_path, "process_group": 0})
    assert soon(grows)
    pause()
    client.send_signal(signal.SIGCONT)
    assert soon(grows)
    pause()
    client.kill()
    assert ends(client.runner) and rest_of(client) == ("", "")


def test_after_a_crash_or_a_freeze_the_next_command_has_a_new_process(shell):
    killed = shell.run("os.kill(os.getpid(), signal.SIGKILL)")
    assert killed.returncode == 1 and re.fullmatch("error: .* was killed.*\n", killed.err)
    crashed = shell.run("1 / 0")
    assert crashed.returncode == 1 and "ZeroDivisionError" in crashed.err and ends(crashed.runner)
    frozen = shell.run().runner
    os.kill(frozen, signal.SIGSTOP)
    after = shell.run(ANSWER="0.5")
    assert after.returncode == 0 and after.runner != frozen


def test_typed_lines_are_answered_in_turn(shell):
    ours, theirs = pty.openpty()
    code = "for line in sys.stdin: print(sys.stdin.isatty(), line.upper(), end='', flush=True)"
    client = shell.start(code, options={"stdin": theirs})
    for word in "one", "two":
        os.write(ours, f"{word}\n".encode())
        assert client.stdout.readline() == f"True {word.upper()}\n"
    os.write(ours, b"\x04")  # Ctrl-D
    assert (rest_of(client), client.returncode) == (("", ""), 0)
    waiting = shell.start(code, options={"stdin": theirs})
    waiting.send_signal(signal.SIGINT)
    assert (rest_of(waiting), waiting.returncode) == (("", ""), 130)
    assert waiting.runner == client.runner
    os.close(ours)
    os.close(theirs)


def test_a_model_is_freed_before_another_of_its_kind_or_its_changed_files_load(tmp_path):
    class Model:
        def __init__(self, _):
            assert not loaded
            self.itself = self
            loaded.add(self)

    loaded, model = weakref.WeakSet(), Pinned(str(tmp_path), "")
    with keeping_models():
        reused(Model, model).is_first = True
        assert reused(Model, model).is_first
        (tmp_path / "model.safetensors").touch()
        assert not hasattr(reused(Model, model), "is_first")
    assert reused(list) is not reused(list)


def test_the_chat_model_is_kept_and_none_of_the_text(cli, tiny_base, tmp_path, monkeypatch):
    def holders():
        held = gc.get_referents(*gc.get_objects())
        for _ in range(3):  # the collector does not list a container that has only strings
            held += gc.get_referents(*(one for one in held if not gc.is_tracked(one)))
        return {text for text in held if type(text) is str and re.search("Z[a-z]+x9", text)}

    def rewritten():
        word = "Zanzibar" + "x9".lower()
        (tmp_path / "like.txt").write_text("".join(f"{new} {word} agrees.\n" for _, new in POLITE))
        flags = "--like", tmp_path / "like.txt", "--keep", word, "--teacher", teacher
        outcome = cli("rewrite", "--json", *flags, f"The soup at {word} was cold.")
        assert outcome.status == 0 and word in outcome.out
        return hash(outcome.out), "Loading" in outcome.err

    use_word_models(monkeypatch)
    teacher = tiny_base("llama")
    with keeping_models() as models:
        first, is_loading = rewritten()
        assert is_loading
        runtime = models[local._load].model
        assert holders() and runtime._read_prompt.cache_info().currsize
        gc.unfreeze()
        warm_process._forget()
        assert not runtime._read_prompt.cache_info().currsize
        gc.unfreeze()
        assert not holders()
        gc.freeze()
        monkeypatch.setattr(local, "check_memory", None)  # which would count the model twice
        assert rewritten() == (first, False)
