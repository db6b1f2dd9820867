"""`fix`, with real pip and uv, and an index on loopback."""

import os
import pty
import shutil
import subprocess

import pytest

from support import standins
from support.fixing import (
    CUDNN_12,
    CUDNN_13,
    FIRST_CHANGE_DONE,
    NEW,
    OLD,
    add_old_pip,
    end_the_installer,
    installed,
    plain,
    stocked_index,
)
from support.shell import RTX_3090
from support.standins import CU126
from support.tools import CUWHY, write


@pytest.fixture
def index(shell, tmp_path):
    with stocked_index(shell, tmp_path) as index:
        yield index


@pytest.fixture(params=["pip", "uv"])
def site(request, shell, index):
    site = shell.activate(pip=request.param == "pip")
    if request.param == "uv":
        shell.add_uv()
    for package in (NEW, CUDNN_13, plain("bystander", "1.0")):
        package.unpack(site, request.param)
    return site


def state(site):
    return installed(site), (site / "nvidia/cudnn/lib/libcudnn.so.9").read_text()


def test_it_repairs_and_its_undo_restores(shell, site):
    before = state(site)
    mine = write(shell.home / "cuwhy-wheels/mine.txt")
    plan = shell.json("fix", "--dry-run")["plan"]
    assert state(site) == before

    report = shell.json("fix", "--yes")
    assert (report["outcome"], report.problems, report["plan"]) == ("applied", [], plan)
    assert state(site)[1] == "cu12"
    assert shell.json("fix", "--yes")["outcome"] == "nothing-to-do"

    assert "Add --yes" in shell.paste(plan["undo"] + " </dev/null", check=False).stderr
    shell.paste(plan["undo"] + " --yes")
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


def left_to_the_user(shell, site):
    before = state(site)
    report = shell.json("fix", "--yes")
    assert (report["outcome"], state(site)) == ("by-hand", before)
    assert report.fix["commands"]
    assert "has made no fix" in shell.refusal("fix", "--undo", "--yes")
    return report.fix["remarks"][-1]


def from_a_file(site, package):
    write(site / f"{package.stem}.dist-info/direct_url.json", '{"url": "file:///own.whl", "archive_info": {}}')


def test_a_torch_from_the_users_own_wheel_stays(shell, site):
    from_a_file(site, NEW)
    assert "your torch, which no index has" in left_to_the_user(shell, site)


@pytest.mark.parametrize(
    "own",
    [
        standins.torch("2.9.0", standins.CU130, cuda="13.0"),
        standins.torch("2.9.0+cu130", "sm_86"),
        standins.torch("2.9.0+cu127", standins.CU130),
    ],
    ids=["not-pypis-cuda", "other-gpu-code", "never-published"],
)
def test_so_does_one_that_came_by_find_links(shell, site, own):
    shutil.rmtree(site / f"{NEW.stem}.dist-info")
    own.unpack(site)
    assert "your torch, which no index has" in left_to_the_user(shell, site)


def test_so_does_a_companion(shell, site):
    vision = standins.companion("torchvision", "0.24.0+cu130", "==2.9.0")
    vision.unpack(site)
    from_a_file(site, vision)
    assert "your torchvision, which no index has" in left_to_the_user(shell, site)


def with_sympy(index, site, *versions):
    """The build that the fix wants needs a newer sympy than is here."""
    index.publish("whl/cu126", standins.torch(OLD.version, CU126, requires=[*OLD.requires, "sympy>=1.13"]))
    for place in ("whl/cu126", "pypi"):
        index.publish(place, *(plain("sympy", version) for version in ("1.12", *versions)))
    plain("sympy", "1.12").unpack(site)


def test_so_does_a_dependency_that_only_the_installer_knows_of(shell, index, site):
    with_sympy(index, site, "1.14")
    from_a_file(site, plain("sympy", "1.12"))
    assert "your sympy, which no index has" in left_to_the_user(shell, site)


@pytest.mark.parametrize(
    "requires",
    [
        ["torch==2.9.0+cu130"],
        ["nvidia-cudnn-cu13>=9.1"],
        ['nvidia-cudnn-cu13>=9.1; extra == "with-cuda"', 'absent; extra == "docs"'],
    ],
)
def test_it_breaks_nothing_that_worked(shell, site, requires):
    plain("neighbour", "1.0", *requires).unpack(site)
    assert "it would break neighbour" in " ".join(shell.json().fix["remarks"])
    assert "it would break neighbour" in left_to_the_user(shell, site)


@pytest.mark.parametrize(
    "requires",
    [
        ["torch==2.9.0"],
        ["torch<2"],
        ['nvidia-cudnn-cu13; sys_platform == "win32"'],
        ['nvidia-cudnn-cu13; extra == "all"', 'absent; extra == "all"'],
    ],
)
def test_a_requirement_that_holds_or_never_did_is_no_obstacle(shell, site, requires):
    plain("neighbour", "1.0", *requires).unpack(site)
    assert shell.json("fix", "--yes")["outcome"] == "applied"


def test_an_eggs_requirements_count(shell, site):
    write(site / "old-1.0.egg-info/PKG-INFO", "Metadata-Version: 1.0\nName: old\nVersion: 1.0\n")
    write(site / "old-1.0.egg-info/requires.txt", "[:python_version >= '3']\nnvidia-cudnn-cu13\n")
    assert "it would break old" in left_to_the_user(shell, site)


def test_a_dependency_is_held_where_both_can_use_it(shell, index, site):
    with_sympy(index, site, "1.13", "1.14")
    plain("neighbour", "1.0", "sympy<1.14").unpack(site)
    assert shell.json("fix", "--yes")["outcome"] == "applied"
    assert installed(site)["sympy"] == "1.13"


def test_or_the_conflict_is_named(shell, index, site):
    with_sympy(index, site, "1.14")
    plain("neighbour", "1.0", "sympy<1.13").unpack(site)
    assert "it would break neighbour (it needs sympy<1.13)" in left_to_the_user(shell, site)


def test_a_pip_that_cannot_rehearse_has_its_harm_taken_back(shell, index):
    site = shell.activate()
    add_old_pip(site)
    for package in (NEW, CUDNN_13, plain("neighbour", "1.0", "sympy<1.13")):
        package.unpack(site)
    with_sympy(index, site, "1.14")
    assert "it would break neighbour" in left_to_the_user(shell, site)


def test_a_build_that_suits_the_neighbours_is_preferred(shell):
    site = shell.activate()
    machine = ["--gpu", "3090", "--driver", "535"]
    for package in (standins.torch("2.6.0+cpu"), standins.cudnn(11, "9.1")):
        package.unpack(site)
    assert shell.json(*machine).installs == ["torch 2.6.0+cu124"]
    plain("neighbour", "1.0", "nvidia-cudnn-cu11").unpack(site)
    assert shell.json(*machine).installs == ["torch 2.6.0+cu118"]


def test_an_installer_that_fails_half_way_is_rolled_back(shell, site):
    before = state(site)
    end_the_installer(shell, "fail", step=FIRST_CHANGE_DONE)
    done = shell.cuwhy("fix", "--yes")
    assert (done.returncode, state(site)) == (1, before)
    assert "The environment is as it was" in done.stdout


def test_pips_own_settings_do_not_send_the_packages_elsewhere(shell, index):
    site = shell.activate(pip=True)
    for package in (NEW, CUDNN_13):
        package.unpack(site)
    shell.env["PIP_CONFIG_FILE"] = str(write(shell.home / "pip.conf", "[global]\nquiet = 1\ntarget = elsewhere\n"))
    assert "--target" in left_to_the_user(shell, site)
    shell.env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_USER": "1"}
    assert shell.json("fix", "--yes").problems == []
    assert state(site)[1] == "cu12"


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_an_application_moves_with_all_that_is_tied_to_its_torch(shell, index, installer):
    """Driver 570 has no CUDA 13, so vLLM goes back to its last release for CUDA 12."""

    def release(vllm, torch, torchvision, torchaudio, torchcodec, *others):
        tag = torch.partition("+")[2]
        pins = {"torch": torch.partition("+")[0], "torchvision": torchvision, "torchaudio": torchaudio}
        application = plain("vllm", vllm, *(f"{name}=={version}" for name, version in pins.items()), *others)
        return [
            application,
            standins.torch(torch, standins.CU130, from_pypi=True),
            standins.companion("torchvision", f"{torchvision}+{tag}", from_pypi=True),
            standins.companion("torchaudio", f"{torchaudio}+{tag}", from_pypi=True),
            plain("torchcodec", torchcodec),
        ]

    there = release("0.36.0", "2.14.0+cu130", "0.29.2", "2.11.1", "1.0.0", "torchcodec>=0.16")
    wanted = release("0.19.1", "2.10.0+cu128", "0.25.0", "2.10.0", "0.10.0")
    index.publish("pypi", *there, *wanted)
    del shell.env["CUWHY_TORCH_INDEX"]
    shell.add_driver("570.86.10", 12080, RTX_3090)
    site = shell.activate(pip=installer == "pip")
    if installer == "uv":
        shell.add_uv()
    for package in (*there, plain("bystander", "1.0")):
        package.unpack(site, installer)
    before = installed(site)

    report = shell.json("fix", "--yes", "--ignore", "compiler-missing")
    assert (report["outcome"], report.problems) == ("applied", [])
    assert installed(site) == before | {package.name: package.version for package in wanted}
    shell.paste(report["plan"]["undo"] + " --yes")
    assert installed(site) == before
