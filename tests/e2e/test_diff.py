import pytest

from support import standins
from support.shell import GTX_1060, RTX_3090, Shell
from support.tools import write

COLLECT_ENV = """\
PyTorch version: 2.7.1+cu126
Is debug build: False
CUDA used to build PyTorch: 12.6
OS: Ubuntu 22.04.4 LTS (x86_64)
Python version: {python} (main, Jan  1 2025, 00:00:00) [GCC 11.4.0] (64-bit runtime)
Is CUDA available: True
CUDA runtime version: 11.3.58
GPU models and configuration: GPU 0: NVIDIA GeForce RTX 3090
Nvidia driver version: 580.65.06
"""
BUILDS = {"2.9.0+cu130": standins.CU130, "2.9.0+cu126": standins.CU126, "2.7.1+cu126": standins.CU126}


def set_up(shell, torch="2.9.0+cu130", gpu=RTX_3090, driver=("580.65.06", 13000), toolkit=None, **variables):
    standins.torch(torch, BUILDS[torch]).unpack(shell.activate())
    shell.add_driver(*driver, gpu)
    shell.env |= variables
    if toolkit:
        shell.env["CUDA_HOME"] = str(write(shell.home / "cuda/version.txt", f"CUDA Version {toolkit}.0").parent)


@pytest.fixture
def theirs(tmp_path):
    def make(**settings):
        other = Shell(tmp_path / "other")
        set_up(other, **settings)
        return write(tmp_path / "theirs.json", other.cuwhy("snapshot", "--name", "author").stdout)

    return make


def keys(report, weight):
    return [difference["key"] for difference in report["differences"] if difference["weight"] == weight]


def test_a_bug_that_looks_like_a_broken_set_up(shell, theirs):
    set_up(shell, toolkit="11.3")
    other = theirs(toolkit="10.2")
    report = shell.json("diff", other)
    assert (report["alike"], report["sides"], "fix" in report) == (True, ["this machine", "author"], False)
    assert "toolkit" in keys(report, "harmless")
    assert "look at its data, its settings and its code" in shell.text("diff", other)


@pytest.mark.parametrize(
    ("mine", "cause", "explaining"),
    [
        ({"gpu": GTX_1060}, "gpu-older-than-build", ["gpus"]),
        ({"driver": ("535.104.05", 12020)}, "driver-too-old", ["driver"]),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, "gpu-hidden", ["variable:CUDA_VISIBLE_DEVICES"]),
    ],
)
def test_only_what_explains_a_finding_is_said_to(shell, theirs, mine, cause, explaining):
    set_up(shell, toolkit="11.3", **mine)
    report = shell.json("diff", theirs(toolkit="10.2"))
    assert (report.problems, report["findings"][0]["side"], report["alike"]) == ([cause], 0, False)
    assert keys(report, "explains") == explaining


@pytest.mark.parametrize("swapped", [False, True])
def test_the_broken_side_is_made_like_the_working_one(shell, theirs, swapped):
    set_up(shell, gpu=GTX_1060)
    files = [
        write(shell.home / "mine.json", shell.cuwhy("check", "--json").stdout),
        theirs(gpu=GTX_1060, torch="2.7.1+cu126"),
    ]
    report = shell.json("diff", *(reversed(files) if swapped else files))
    assert keys(report, "explains") == ["package:torch"]
    assert report["fix"]["side"] == int(swapped)
    assert report["fix"]["install"] == [{"package": "torch", "version": "2.7.1", "variant": "cu126"}]
    assert str(shell.home / "venv") in report["fix"]["commands"][0]


def test_no_command_where_this_gpu_does_not_allow_it(shell, theirs):
    set_up(shell, gpu=GTX_1060, torch="2.9.0+cu126")
    other = theirs()
    report = shell.json("diff", other)
    assert (report.problems, keys(report, "matters"), "fix" in report) == ([], ["gpus", "package:torch"], False)
    assert "A cannot have the packages of B" in shell.text("diff", other)


def test_what_both_have_is_not_blamed_on_a_difference(shell, theirs):
    set_up(shell, gpu=GTX_1060)
    text = shell.text("diff", theirs(gpu=GTX_1060))
    assert "error[gpu-older-than-build]: on both" in text
    assert "look at its data" not in text


@pytest.mark.parametrize(("torch", "matters"), [("2.7.1+cu126", []), ("2.9.0+cu126", ["package:torch"])])
def test_against_collect_env(shell, torch, matters):
    set_up(shell, torch=torch)
    standins.cudnn(12, "9.5.1.17").unpack(next(shell.home.glob("venv/lib/*/site-packages")))
    python = shell.json()["facts"]["python"]["version"]
    report = shell.json("diff", write(shell.home / "env.txt", COLLECT_ENV.format(python=python)))
    assert (keys(report, "matters"), report["alike"]) == (matters, not matters)
    assert ("fix" in report) == bool(matters)


def test_bad_input(shell, theirs):
    assert "one or two" in shell.refusal("diff")
    assert "no snapshot" in shell.refusal("diff", write(shell.home / "a.txt", "hello"))
    assert "cut short" in shell.refusal("diff", write(shell.home / "b.txt", theirs().read_text()[:900]))
