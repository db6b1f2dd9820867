"""The Python package over the real program: its functions, `python -m cuwhy`, and the extension in real IPython."""

import html
import json
import os
import re
import signal
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import cuwhy
from support import standins
from support.shell import RTX_3090
from support.tools import CUWHY, ROOT, need, write

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
POST = f"RTX 5080, torch 2.7.1+cu126, Python 3.12\nRuntimeError: {NO_KERNEL}\n"
ASSERT = "CUDA error: device-side assert triggered"


@pytest.fixture
def inside(shell, monkeypatch):
    """Gives this process the shell's variables. Call it again after a change to them."""

    def enter():
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in shell.env.items():
            monkeypatch.setenv(name, value)

    shell.env["CUWHY_BINARY"] = str(CUWHY)
    # The stand-ins and the fake driver are compiled by this process.
    shell.env["PATH"] += f":{os.path.dirname(need('c++'))}"
    monkeypatch.chdir(shell.home)
    enter()
    return enter


@pytest.fixture
def old_build(shell, inside, monkeypatch):
    """This process passes for a Python with a PyTorch that is too old for the machine's GPU."""
    standins.torch("1.12.1+cu102", standins.CU102).unpack(shell.venv("mine"))
    shell.activate("other")
    shell.add_driver("580.65.06", 13000, RTX_3090)
    monkeypatch.setattr(sys, "executable", str(shell.home / "mine/bin/python"))
    inside()


def causes(report):
    return [finding.cause for finding in report.findings if finding.severity != "note"]


def replace_program(shell, script):
    program = write(shell.home / "replaced", f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    os.environ["CUWHY_BINARY"] = str(program)


def test_check_examines_this_interpreter_and_not_the_shells(shell, old_build):
    report = cuwhy.check(python_version="3.8")
    assert not report.ok and not report
    assert causes(report) == ["gpu-newer-than-build"]
    finding = report.findings[0]
    assert (finding.severity, finding.certainty) == ("error", "proven")
    assert any(line.label == "GPU" and "RTX 3090" in line.text for line in finding.evidence)
    assert [(b.package, b.version, b.variant) for b in finding.fix.install] == [("torch", "1.12.1", "cu116")]
    assert finding.fix.commands[-1].startswith(f"{shell.home}/mine/bin/python -m pip install")


def test_keywords_are_the_flags(shell, old_build):
    report = cuwhy.check(env=shell.home / "mine", gpu=[3090, "T4"], driver=535, ignore="build-not-stable")
    flags = ["--env", shell.home / "mine", "--gpu", "3090", "--gpu", "T4", "--driver", "535"]
    assert report.json == shell.json(*flags)
    assert str(report) == repr(report) == shell.cuwhy(*flags).stdout.rstrip()
    assert cuwhy.check(gpu="T4").ok
    assert cuwhy.check(ignore=["gpu-newer-than-build"]).ok
    assert "torch_cuda_arch_list" in cuwhy.check(build=True).json
    assert cuwhy.check(all=True).json["environments"]
    assert cuwhy.check(pid=os.getpid()).json["process"]["pid"] == os.getpid()
    other = shell.home / "other/bin/python"
    assert cuwhy.check(python=other).json["facts"]["python"]["executable"] == str(other)


def test_a_text_is_from_elsewhere_and_an_exception_from_here(old_build):
    def examined(report):
        return report.json["facts"].get("python", {}).get("executable")

    assert examined(cuwhy.explain(NO_KERNEL)) is None
    assert examined(cuwhy.explain(NO_KERNEL, here=True)) == sys.executable
    assert examined(cuwhy.explain(RuntimeError(NO_KERNEL), here=False)) is None
    report = cuwhy.explain(RuntimeError(NO_KERNEL))
    assert (causes(report), report.findings[0].certainty) == (["gpu-newer-than-build"], "proven")


@pytest.mark.parametrize("text", [POST, POST.encode("utf-16"), POST + "エラー \udcff \0"], ids=["str", "bytes", "odd"])
def test_explain_takes_any_text(inside, text):
    assert causes(cuwhy.explain(text)) == ["gpu-newer-than-build"]


def test_pick_driver(inside):
    pick = cuwhy.pick("driver", gpu="GTX 1060", os="windows")
    assert pick.ok and (pick.picks[0].package, pick.picks[0].version) == ("driver", "580")
    assert not cuwhy.pick("driver", gpu="GTX 1060", os="windows", driver=595).ok


def test_pick(inside):
    pick = cuwhy.pick("torch==2.7.1", "torchvision", gpu="GTX 1060", os="windows", python_version="3.12")
    assert pick.ok
    assert repr(pick.picks[0]) == "Build(package='torch', version='2.7.1', variant='cu128')"
    assert "torchvision==0.22.1+cu128" in pick.commands[0]
    nothing = cuwhy.pick("torch==1.12.1", gpu="5090", python_version="3.8")
    assert (nothing.ok, nothing.picks, nothing.commands) == (False, [], [])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: cuwhy.check(gpu="Voodoo"), cuwhy.UsageError, "Voodoo"),
        (lambda: cuwhy.check(gpu=""), cuwhy.UsageError, "gpu cannot be ''"),
        (lambda: cuwhy.check(ignore="no-such-cause"), ValueError, "no-such-cause"),
        (lambda: cuwhy.check(python_version=3.10), TypeError, "python_version must be a string"),
        (lambda: cuwhy.check(driver=["535"]), TypeError, "driver must be a string"),
        (lambda: cuwhy.explain(None), TypeError, "a text or an exception"),
        (lambda: cuwhy.pick(["torch"]), TypeError, "a package must be a string"),
        (lambda: cuwhy.pick("torch", "--output=written", gpu="T4"), cuwhy.UsageError, "unknown package"),
        (lambda: cuwhy.check(gpu="--output=written"), cuwhy.UsageError, "--output=written"),
    ],
)
def test_wrong_usage(shell, inside, call, error, words):
    with pytest.raises(error, match=words):
        call()
    assert not (shell.home / "written").exists()


@pytest.mark.parametrize(("script", "words"), [("kill -KILL $$", "status -9"), ("echo hello", "not JSON")])
def test_a_program_that_gives_no_report(shell, inside, script, words):
    replace_program(shell, script)
    with pytest.raises(cuwhy.Error, match=words):
        cuwhy.check()


def test_one_run_gives_the_json_and_the_text(shell, old_build):
    replace_program(shell, f'echo run >> {shell.home}/runs; exec {CUWHY} "$@"')
    report = cuwhy.check()
    assert (shell.home / "runs").read_text() == "run\n"
    assert "error[gpu-newer-than-build]" in repr(report) and "text" not in report.json


def test_html_has_the_same_words_and_no_markup_from_outside(shell, inside):
    standins.torch("1.12.1+cu102", standins.CU102).unpack(shell.venv("</pre><b>&amp;"))
    report = cuwhy.check(env=shell.home / "</pre><b>&amp;", gpu=3090)
    page = report._repr_html_()
    assert "</pre><b>&amp;" in str(report)
    assert set(re.findall(r"</?(\w+)", page)) == {"pre", "span"} and page.count("</pre>") == 1
    assert html.unescape(re.sub("<[^>]*>", "", page)) == str(report)
    assert "\x1b" not in page


def test_the_language_is_the_programs(shell, inside):
    english, asked = str(cuwhy.explain(POST)), str(cuwhy.explain(POST, lang="ja"))
    shell.env["LANG"] = "ja_JP.UTF-8"
    inside()
    assert str(cuwhy.explain(POST)) == asked == shell.cuwhy("explain", input=POST).stdout.rstrip()
    assert asked != english


class TestModule:
    @pytest.fixture
    def module(self, shell):
        (shell.venv("mine") / "cuwhy").symlink_to(ROOT / "python/cuwhy")
        shell.activate("other")
        shell.env["CUWHY_BINARY"] = str(CUWHY)
        return lambda *words, **options: shell.run(
            shell.home / "mine/bin/python", "-m", "cuwhy", *words, check=False, **options
        )

    @pytest.mark.parametrize("command", [[], ["check"], ["pick", "torch"], ["explain", "--here"]], ids=str)
    def test_examines_its_interpreter_unless_told_otherwise(self, shell, module, command):
        for flags, name in ([], "mine"), (["--env", shell.home / "other"], "other"):
            facts = json.loads(module(*command, "--gpu", "T4", "--json", *flags, input=ASSERT).stdout)["facts"]
            assert facts["python"]["prefix"] == str(shell.home / name)

    def test_keeps_statuses_and_signals(self, module):
        assert module("explain", input=POST).returncode == 1
        assert module("--no-such-flag").returncode == 2
        assert module("run", "--", "/bin/sh", "-c", "exit 7").returncode == 7
        ignored = module("run", "--", "/bin/grep", "SigIgn", "/proc/self/status").stdout.split()[1]
        assert not int(ignored, 16) & 1 << signal.SIGPIPE - 1

    def test_says_when_the_program_is_missing(self, shell, module):
        shell.env["CUWHY_BINARY"] = "gone"
        assert module().stderr == "cuwhy: CUWHY_BINARY is gone, and there is no such file\n"
        del shell.env["CUWHY_BINARY"]
        (shell.bin / "cuwhy").symlink_to(CUWHY)
        done = module()
        assert done.returncode == 2 and "is missing. Install cuwhy again, or set CUWHY_BINARY" in done.stderr


class TestExtension:
    @pytest.fixture
    def ipython(self, old_build, monkeypatch):
        monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
        ipython = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
        ipython.run_line_magic("load_ext", "cuwhy")
        yield ipython
        InteractiveShell.clear_instance()

    @staticmethod
    def shown(ipython, cell):
        with capture_output() as captured:
            assert not ipython.run_cell(cell).success
        assert "Error in callback" not in captured.stdout + captured.stderr
        return [output.data for output in captured.outputs]

    def test_explains_with_the_kernels_python_and_asks_for_a_restart(self, ipython):
        [shown] = self.shown(ipython, f"raise RuntimeError({NO_KERNEL!r})")
        text = " ".join(shown["text/plain"].split())
        assert text.startswith("error[gpu-newer-than-build]: your GeForce RTX 3090")
        assert sys.executable in text and "torch==" in text
        assert "restart the notebook's kernel" in text.lower()
        assert "gpu-newer-than-build" in shown["text/html"]

    def test_finds_a_cause_behind_another_exception(self, ipython):
        cell = f"raise ValueError('training failed') from RuntimeError({ASSERT!r})"
        [shown] = self.shown(ipython, cell)
        assert "device-side-assert" in shown["text/plain"]

    def test_is_silent_about_other_failures_though_the_machine_has_a_problem(self, ipython):
        for cell in [
            "1 / 0",
            "def (",
            "raise KeyboardInterrupt",
            "import no_such_module",
            f"known = [{ASSERT!r}][1]",
            "raise KeyError('RTX 5080 torch 2.7.1+cu126')",
            "raise RuntimeError('Numpy is not available')",
        ]:
            assert self.shown(ipython, cell) == [], cell

    def test_a_broken_program_leaves_the_cell_alone(self, shell, ipython):
        replace_program(shell, "exit 70")
        assert self.shown(ipython, f"raise RuntimeError({ASSERT!r})") == []

    def test_reloads_and_unloads(self, ipython):
        ipython.run_line_magic("reload_ext", "cuwhy")
        assert len(self.shown(ipython, f"raise RuntimeError({ASSERT!r})")) == 1
        ipython.run_line_magic("unload_ext", "cuwhy")
        assert self.shown(ipython, f"raise RuntimeError({ASSERT!r})") == []
