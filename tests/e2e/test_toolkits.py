"""`env` and `check --build`."""

import json

import pytest

from support.shell import SERIES
from support.standins import CU126, torch
from support.tools import CUWHY, need, write


def executable(path, content="#!/bin/sh\n"):
    write(path, content).chmod(0o755)
    return path


def toolkit(root, version, newest_gcc=13):
    executable(root / "bin/nvcc", f"#!/bin/sh\necho {version}\n")
    write(root / "version.txt", f"CUDA Version {version}.1")
    write(root / "include/crt/host_config.h", f"#if __GNUC__ > {newest_gcc}\n#error\n#endif\n")
    for folder in ("lib64", "extras/CUPTI/lib64", "nvvm/libdevice"):
        (root / folder).mkdir(parents=True)
    return root


def listed(shell):
    toolkits = shell.json("env")["facts"]["toolkits"]
    return {item["version"]: item for item in toolkits if item["path"].startswith(str(shell.home))}


def test_every_kind_is_listed_with_what_chooses_it(shell):
    shell.put_on_path(toolkit(shell.home / "a", "10.2") / "bin")
    shell.env["CUDA_HOME"] = str(toolkit(shell.home / "b", "11.3"))
    shell.put_on_library_path(toolkit(shell.home / "c", "11.4") / "extras/CUPTI/lib64")
    write(shell.home / "modules/cuda/11.8.lua", f'local root = "{toolkit(shell.home / "d", "11.8")}"\n')
    write(shell.home / "modules/CUDA/12.0", f"#%Module\nprepend-path PATH {toolkit(shell.home / 'e', '12.0')}/bin\n")
    shell.env["MODULEPATH"] = str(shell.home / "modules")
    executable(shell.home / "envs/f/bin/nvcc")
    write(shell.home / "envs/f/conda-meta/cuda-nvcc-12.1.105-0.json")
    write(shell.home / ".conda/environments.txt", f"{shell.home}/envs/f\n")
    site = shell.activate()
    executable(site / "nvidia/cu13/bin/nvcc")
    write(site / "nvidia_cuda_nvcc-13.1.80.dist-info/METADATA")

    found = listed(shell)
    assert {version: item["origin"] for version, item in found.items()} == {
        **dict.fromkeys(["10.2", "11.3", "11.4"], "standalone"),
        **{"11.8": "module", "12.0": "module", "12.1": "conda", "13.1": "pip"},
    }
    assert found["11.8"]["module"] == "cuda/11.8"
    assert SERIES in found["13.1"]["path"]
    for key, version in {"on_path": "10.2", "cuda_home": "11.3", "on_library_path": "11.4"}.items():
        assert [v for v, item in found.items() if item.get(key)] == [version]


@pytest.mark.parametrize("kind", ["link", "script"])
def test_a_folder_that_only_leads_to_an_nvcc_is_no_part_of_its_toolkit(shell, kind):
    nvcc = toolkit(shell.home / "cuda-10.2", "10.2") / "bin/nvcc"
    toolkit(shell.home / "cuda-11.3", "11.3")
    if kind == "link":
        (shell.bin / "nvcc").symlink_to(nvcc)
    else:
        executable(shell.bin / "nvcc", f'#!/bin/sh\nexec {nvcc} "$@"\n')
    assert [(version, item.get("on_path")) for version, item in listed(shell).items()] == [
        ("10.2", True),
        ("11.3", None),
    ]
    assert shell.json("env", "--cuda", "11.3")["selection"]["set"]["PATH"].endswith(str(shell.bin))


def test_a_folder_with_some_other_version_file_is_no_toolkit(shell):
    write(shell.home / "tool/version.txt", "1.2")
    shell.put_on_library_path(write(shell.home / "tool/lib/libx.so").parent)
    assert listed(shell) == {}


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_story_4_selecting_one_takes_the_others_off_the_paths(shell, name):
    old, new = toolkit(shell.home / "cuda-10.2", "10.2"), toolkit(shell.home / "cuda it's $(11)", "11.3")
    shell.put_on_path(old / "bin")
    shell.put_on_library_path(old / "lib64", "/mine", old / "extras/CUPTI/lib64", old / "compat")
    (shell.bin / "cuwhy").symlink_to(CUWHY)
    select = 'eval "$(cuwhy env --cuda 11.3)"; '
    done = shell.run(need(name), "-c", select * 2 + "nvcc; /usr/bin/printenv CUDA_HOME PATH LD_LIBRARY_PATH")
    libraries = f"{new}/lib64:{new}/extras/CUPTI/lib64:/mine:{old}/compat"
    assert done.stdout.splitlines() == ["11.3", str(new), f"{new}/bin:{shell.bin}", libraries]


def test_a_folder_with_a_python_keeps_its_place_on_path(shell):
    conda = toolkit(shell.home / "conda", "12.1")
    executable(conda / "bin/python")
    toolkit(shell.home / "cuda-11.3", "11.3")
    shell.put_on_path(conda / "bin")
    assert f"{conda}/bin" in shell.json("env", "--cuda", "11.3")["selection"]["set"]["PATH"]


def test_a_major_release_means_its_newest(shell):
    for version in ("10.1", "10.2", "11.0"):
        toolkit(shell.home / f"cuda-{version}", version)
    assert shell.json("env", "--cuda", "10")["selection"]["set"]["CUDA_HOME"].endswith("cuda-10.2")


def test_for_a_toolkit_that_is_not_here_eval_gets_nothing(shell):
    done = shell.cuwhy("env", "--cuda", "9.1")
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs no administrator" in " ".join(done.stderr.split())
    assert "not a version" in shell.refusal("env", "--cuda", "new")


@pytest.fixture
def builder(shell):
    torch("2.7.1+cu126", CU126).unpack(shell.activate())
    (shell.bin / "gcc").symlink_to(executable(shell.bin / "x86_64-linux-gnu-gcc-13"))
    shell.env["CUDA_HOME"] = str(toolkit(shell.home / "cuda-12.6", "12.6"))
    return shell


def build(shell, gpu="3090"):
    return shell.json("--build", "--gpu", gpu)


def test_a_build_that_would_work(builder):
    report = builder.json("--build", "--gpu", "3090", "--gpu", "T4")
    assert report["findings"] == []
    assert report["confirmed"]
    assert report["torch_cuda_arch_list"] == "7.5;8.6"


def test_another_major_release_is_an_error_only_for_a_build(builder):
    builder.env["CUDA_HOME"] = str(toolkit(builder.home / "cuda-11.8", "11.8"))
    assert builder.json("--gpu", "3090").problems == []
    report = build(builder)
    assert report.problems == ["toolkit-mismatch-for-build"]
    builder.follow(report.fix)
    assert build(builder)["findings"] == []


def test_another_minor_release_is_a_note(builder):
    builder.env["CUDA_HOME"] = str(toolkit(builder.home / "other", "12.4"))
    assert (build(builder).problems, build(builder).notes) == ([], ["toolkit-mismatch-for-build"])


def test_a_cuda_home_without_nvcc_is_not_passed_over(builder):
    builder.put_on_path(builder.home / "cuda-12.6/bin")
    builder.env["CUDA_HOME"] = "/nowhere"
    report = build(builder)
    assert report.problems == ["toolkit-missing"]
    builder.follow(report.fix)
    assert build(builder).problems == []


@pytest.mark.parametrize(
    ("listed", "problems"),
    [
        ("8.0", []),
        ("7.5+PTX", []),
        ("Ampere", []),
        ("7.5", ["gpu-missing-from-build"]),
        ("3.5;8.6", ["toolkit-dropped-gpu"]),
        ("8.6 12.0+PTX", ["toolkit-too-old-for-gpu"]),
    ],
)
def test_the_list_of_architectures(builder, listed, problems):
    builder.env["TORCH_CUDA_ARCH_LIST"] = listed
    report = build(builder)
    assert report.problems == problems
    assert not problems or report.fix["set"] == {"TORCH_CUDA_ARCH_LIST": "8.6"}


@pytest.mark.parametrize("path", ["/usr/local/cuda", "C:\\CUDA"])
@pytest.mark.parametrize("compiler", [None, {"path": "cc"}, {"path": "cc", "version": "14.50"}], ids=str)
def test_a_compiler_that_is_not_known_is_not_judged(shell, path, compiler):
    toolkit = {"path": path, "version": "12.1", "on_path": True, "nvcc": True, "msvc": {"k": 1900, "v": 1939}}
    facts = {"toolkits": [toolkit], "build_tools": {"compiler": compiler}}
    report = shell.json("--build", "--from", "-", input=json.dumps({"schema": 1, "snapshot": 1, "facts": facts}))
    assert ("host-compiler-unsupported" in report.problems) == ("version" in (compiler or {}))


def test_a_compiler_that_is_too_new(builder):
    builder.env["CC"] = str(executable(builder.bin / "gcc-14"))
    for name in ("g++-14", "g++-12", "gcc-12"):
        executable(builder.bin / name)
    report = build(builder)
    assert report.problems == ["host-compiler-unsupported"]
    builder.follow(report.fix)
    assert builder.env["CC"] == str(builder.bin / "gcc-12")
    assert build(builder).problems == []
