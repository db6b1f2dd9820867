"""`fix`, with real pip and uv, and an index on loopback."""

import os
import pty
import shutil
import subprocess

import pytest

from support import standins
from support.index import serve
from support.shell import GTX_1060
from support.standins import CU126, CU130, Package
from support.tools import CUWHY, ROOT, write

NEW = standins.torch("2.9.0+cu130", CU130, requires=["nvidia-cudnn-cu13==9.13.0.50"])
OLD = standins.torch("2.9.0+cu126", CU126, requires=["nvidia-cudnn-cu12==9.10.2.21"])
CUDNN_13, CUDNN_12 = standins.cudnn(13, "9.13.0.50"), standins.cudnn(12, "9.10.2.21")


@pytest.fixture
def index(shell, tmp_path):
    with serve(tmp_path / "index") as index:
        index.publish("whl/cu130", NEW, CUDNN_13)
        index.publish("whl/cu126", OLD, CUDNN_12)
        index.publish("pypi", CUDNN_13, CUDNN_12)
        shell.use_pypi(f"{index.url}/pypi")
        shell.env["CUWHY_TORCH_INDEX"] = f"{index.url}/whl"
        shell.add_driver("580.65.06", 13000, GTX_1060)
        yield index


@pytest.fixture(params=["pip", "uv"])
def site(request, shell, index):
    site = shell.activate(pip=request.param == "pip")
    if request.param == "uv":
        shell.add_uv()
    for package in (NEW, CUDNN_13, Package("bystander", "1.0", {"bystander.py": ""})):
        package.unpack(site, request.param)
    return site


def state(site):
    return sorted(path.name for path in site.glob("*.dist-info")), (site / "nvidia/cudnn/lib/libcudnn.so.9").read_text()


def test_it_repairs_and_its_undo_restores(shell, site):
    before = state(site)
    mine = write(shell.home / "cuwhy-wheels/mine.txt")
    plan = shell.json("fix", "--dry-run")["plan"]
    assert state(site) == before

    report = shell.json("fix", "--yes")
    assert (report["outcome"], report.problems, report["plan"]) == ("applied", [], plan)
    assert state(site)[1] == "cu12"
    assert shell.json("fix", "--yes")["outcome"] == "nothing-to-do"

    shell.paste(plan["undo"])
    assert state(site) == before
    assert mine.exists()
    assert not list((shell.home / ".cache/cuwhy").iterdir())


def test_a_download_that_fails_leaves_the_environment_as_it_was(shell, index, site):
    before = state(site)
    for folder in ("whl/cu126", "pypi"):
        shutil.rmtree(index.folder / folder / CUDNN_12.name)
    done = shell.cuwhy("fix", "--yes")
    assert done.returncode == 1
    assert done.stdout.startswith("failed")
    assert state(site) == before


@pytest.mark.parametrize(("answer", "cudnn"), [(b"y\n", "cu12"), (b"\n", "cu13"), (b"\x04", "cu13")])
def test_at_a_terminal_it_shows_the_plan_and_asks(shell, site, answer, cudnn):
    ours, theirs = pty.openpty()
    with subprocess.Popen([CUWHY, "fix"], env=shell.env, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        assert b"To undo it" in shown
        os.write(ours, answer)
        with pytest.raises(OSError, match="Input/output"):
            while True:
                os.read(ours, 4096)
    assert state(site)[1] == cudnn


def test_refusals(shell, site):
    before = state(site)
    assert "Add --yes" in shell.refusal("fix", stdin=subprocess.DEVNULL)
    assert "does not take --root" in shell.refusal("fix", "--yes", "--root", "/")
    assert "has made no fix" in shell.refusal("fix", "--undo", "--yes")
    assert state(site) == before


def test_what_is_not_the_installers_work_is_only_printed(shell, index):
    site = shell.activate("app/.venv")
    NEW.unpack(site, "uv")
    project = write(shell.home / "app/pyproject.toml", '[project]\nname = "app"\n')
    write(shell.home / "app/uv.lock")
    report = shell.json("fix", "--yes")
    assert report["outcome"] == "by-hand"
    assert "a lock file owns" in report.fix["remarks"][-1]
    assert project.read_text() == '[project]\nname = "app"\n'

    shell.activate("other")
    shell.env["FAKE_FAULT"] = "cuInit:999"
    report = shell.json("fix", "--yes")
    assert (report["outcome"], report.problems) == ("by-hand", ["driver-needs-reload"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text, None),
        (lambda text: text[:-5], "cut short"),
        (lambda text: text.replace("undo 1", "undo 2"), "newer cuwhy"),
        (lambda text: text.replace("wheel torch", "wheel --index-url=x"), "not the record of a package"),
    ],
)
def test_the_stored_record(shell, site, change, words):
    shell.json("fix", "--yes")
    record = next((shell.home / ".local/state/cuwhy").iterdir())
    record.write_text(change((ROOT / "tests/samples/undo-1.txt").read_text()))
    if words:
        assert words in shell.refusal("fix", "--undo", "--dry-run")
    else:
        commands = " ".join(shell.json("fix", "--undo", "--dry-run")["plan"]["commands"])
        assert "torch==2.9.0+cu130" in commands
        assert "libzlib=1.3.1=hb9d3cd8_2" in commands
