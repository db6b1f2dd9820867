"""Real installs of PyTorch, against torch itself, the catalog and cuobjdump."""

import csv
import zipfile

import pytest

from support import real
from support.oracles import cuobjdump_entries, scanned_entries
from support.shell import GTX_1060, RTX_3090
from support.tools import NVIDIA, ROOT

OLDER, NEWER, FINE = ["gpu-older-than-build"], ["gpu-newer-than-build"], []
GPUS = ["K80", "GTX 980", "GTX 1060", "V100", "T4", "RTX 3090", "RTX 4090", "H100", "B200", "RTX 5090"]
VERDICTS = {
    "torch-1.6.0": [FINE] * 5 + [NEWER] * 5,
    "torch-1.12.1": [FINE] * 5 + [NEWER] * 5,
    "torch-2.7.1": [OLDER] + [FINE] * 7 + [NEWER] * 2,
    real.NEWEST: [OLDER] * 4 + [FINE] * 6,
    "conda-2.10.0": [OLDER] + [FINE] * 9,
}


@pytest.mark.parametrize("name", VERDICTS)
def test_architectures_equal_torchs_own_and_the_catalogs(shell, name):
    prefix = real.environment(name)
    report = shell.json("--env", prefix, "--gpu", "T4")
    torch = report.package("torch")
    flags = shell.run(prefix / "bin/python", "-B", "-c", "import torch; print(torch._C._cuda_getArchFlags())").stdout
    assert torch["cubins"] + torch["ptx"] == flags.split()
    assert report["unknown"] == []

    variant = ("cuda" if name.startswith("conda") else "cu") + torch["cuda"].replace(".", "")
    with open(ROOT / "data/builds.tsv", encoding="utf-8") as file:
        rows = {
            tuple(r[key] for key in ("package", "version", "variant", "platform")): r
            for r in csv.DictReader(file, delimiter="\t")
        }
    row = rows["torch", torch["version"], variant, "linux-x86_64"]
    assert row["cubins"].split(",") == torch["cubins"]
    assert row["ptx"] == (",".join(torch["ptx"]) or "-")
    assert row["cudnn"] == torch.get("cudnn", row["cudnn"])


@pytest.mark.parametrize("name", VERDICTS)
def test_verdicts_from_kepler_to_blackwell(shell, name):
    assert [shell.json("--env", real.environment(name), "--gpu", gpu).problems for gpu in GPUS] == VERDICTS[name]


@pytest.mark.parametrize("name", VERDICTS)
def test_scan_agrees_with_cuobjdump_on_every_library(shell, name):
    prefix = real.environment(name)
    # 13 refuses some old cubins, and 12 does not know the newest.
    releases = [NVIDIA / "bin/cuobjdump", real.environment("cuobjdump-12") / "bin/cuobjdump"]
    if name != real.NEWEST:
        releases.reverse()
    report = shell.json("scan", prefix)
    assert report["unknown"] == []
    scanned = {file["path"]: scanned_entries(file) for file in report["files"]}
    libraries = [p for pattern in ("*.so", "*.so.*", "*.a") for p in prefix.rglob(pattern) if not p.is_symlink()]
    compared = 0
    for library in libraries:
        with open(library, "rb") as file:
            if file.read(4) not in (b"\x7fELF", b"!<ar"):
                continue
        expected = cuobjdump_entries(library, *releases)
        assert scanned.get(str(library), {}) == expected, library
        compared += expected.total()
    print(f"{name}: {len(libraries)} libraries, {compared} entries")
    assert compared > 1000


def test_deep_scan_finds_cuffts_kernels(shell):
    cufft = next(real.site_packages(real.NEWEST).glob("nvidia/cu13/lib/libcufft.so.*"))
    assert shell.json("scan", cufft, "--gpu", "4090").problems == []
    [file] = shell.json("scan", cufft, "--deep", "--gpu", "4090")["files"]
    assert sum(file["cubins"].values()) + sum(file["ptx"].values()) > 1000


def test_a_real_library_reads_the_same_inside_a_wheel(shell):
    library = real.site_packages(real.NEWEST) / "torch/lib/libtorch_cuda.so"
    with zipfile.ZipFile(shell.home / "t.whl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        wheel.write(library, "k.so")
    assert shell.json("scan", "t.whl")["files"] == [shell.json("scan", library)["files"][0] | {"path": "t.whl!k.so"}]


@pytest.mark.parametrize("through", ["flags", "driver"])
def test_story_of_the_new_gpu(shell, through):
    (shell.bin / "python3").symlink_to(real.python("3.8"))
    user_site = shell.home / ".local/lib/python3.8/site-packages"
    user_site.parent.mkdir(parents=True)
    user_site.symlink_to(real.site_packages("torch-1.12.1"))
    if through == "driver":
        shell.add_driver("470.57.02", 11040, RTX_3090)
    report = shell.json(*(["--gpu", "3090"] if through == "flags" else []))
    variant = "cu116" if through == "flags" else "cu113"
    assert report.problems == NEWER
    assert report.installs == [f"torch 1.12.1+{variant}", f"torchvision 0.13.1+{variant}"]
    assert report.fix["commands"][0].startswith(f"{shell.bin}/python3 -m pip install --user ")


@pytest.mark.parametrize("through", ["flags", "driver"])
def test_story_of_the_old_gpu(shell, through):
    shell.put_on_path(real.environment(real.NEWEST) / "bin")
    if through == "driver":
        shell.add_driver("581.57", 13000, GTX_1060)
    report = shell.json(*(["--gpu", "GTX 1060", "--driver", "581.57"] if through == "flags" else []))
    assert report.problems == OLDER
    assert report.installs == ["torch 2.14.1+cu126", "torchvision 0.29.1+cu126"]


@pytest.mark.parametrize(
    ("name", "gpu", "driver"),
    [
        ("torch-2.7.1", "GTX 1060", "580.65.06"),
        ("torch-2.7.1", "RTX 4090", "580.65.06"),
        ("torch-2.7.1", "RTX 3090", "535.104.05"),
        (real.NEWEST, "T4", "580.65.06"),
    ],
)
def test_working_machines_stay_quiet(shell, name, gpu, driver):
    report = shell.json("--env", real.environment(name), "--gpu", gpu, "--driver", driver)
    assert (report.problems, report["confirmed"]) == ([], True)
