import pytest

from support import standins


def pick(shell, gpu, driver, python, *more):
    return shell.json("pick", *more, "--gpu", gpu, "--driver", driver, "--python-version", python, "--arch", "x86_64")


@pytest.mark.parametrize(
    ("gpu", "driver", "system", "python", "build"),
    [
        ("GTX 1060", "581.57", "windows", "3.12", "2.14.1+cu126"),
        ("RTX 3090", "470.57.02", "linux", "3.8", "2.4.1+cu118"),
        ("V100", "535.104.05", "linux", "3.11", "2.14.1+cu126"),
        ("H100", "550.54.14", "linux", "3.13", "2.14.1+cu126"),
        ("RTX 5090", "570.86.16", "linux", "3.12", "2.11.0+cu128"),
        ("K80", "470.82.01", "linux", "3.9", "2.3.1+cu118"),
        ("RTX 4090", "580.65.06", "linux", "3.12", "2.16.0+cu132"),
        ("RTX 4090", "580.65.06", "linux", "3.13t", "2.12.0+cu130"),
        ("RTX 4090", "581.57", "wsl", "3.10", "2.14.1+cu130"),
    ],
)
def test_picks(shell, gpu, driver, system, python, build):
    report = pick(shell, gpu, driver, python, "torch", "--os", system)
    assert report.installs == [f"torch {build}"]
    assert report.problems == []


def test_each_newer_build_has_its_reason(shell):
    rejected = pick(shell, "5090", "570.86.16", "3.12", "torch")["rejected"]
    causes = {(row["version"], row["variant"]): row["cause"] for row in rejected}
    assert causes["2.15.0", "cu132"] == "driver-too-old"
    assert causes["2.14.1", "cu126"] == "gpu-newer-than-build"
    assert causes["2.13.0", "cu129"] == "build-not-stable"
    assert not any(version == "2.10.0" for version, _ in causes)


def test_doubts_and_limits_are_notes(shell):
    report = pick(shell, "K80", "470.82.01", "3.9", "torch")
    assert report.notes == ["gpu-missing-from-build", "torch-compile-limited"]
    assert "cuDNN 8.7.0 appears to work" in report["findings"][0]["summary"]
    assert pick(shell, "5090", "575.51.03", "3.12", "torch==2.13.0+cu129").notes == [
        "torch-compile-limited",
        "build-not-stable",
    ]


def test_companions_come_in_the_order_asked(shell):
    assert pick(shell, "3090", "535", "3.11", "torchaudio", "torchvision==0.20.1").installs == [
        "torchaudio 2.5.1+cu124",
        "torchvision 0.20.1+cu124",
        "torch 2.5.1+cu124",
    ]
    assert (
        pick(shell, "3090", "580", "3.11", "torch==2.14.1+cu132", "torchaudio").installs[1] == "torchaudio 2.11.1+cu132"
    )
    assert pick(shell, "3090", "535", "3.11", "torch<2.3", "torchvision").installs[-1] == "numpy <2"


def test_installed_companions_come_along(shell):
    standins.companion("torchvision", "0.1.0").unpack(shell.activate())
    assert [item["package"] for item in shell.json("pick", "torch", "--gpu", "3090")["picks"]] == [
        "torch",
        "torchvision",
    ]


def test_pypi_is_used_where_it_has_the_build(shell):
    assert pick(shell, "4090", "580", "3.12", "torch")["commands"] == ["python -m pip install torch==2.16.0"]
    assert "--index-url" in pick(shell, "4090", "580", "3.15", "torch==2.14.1")["commands"][0]


def test_every_gpu_counts(shell):
    flags = ["pick", "torch", "--gpu", "1080", "--gpu", "5090", "--python-version", "3.12"]
    assert shell.json(*flags, "--os", "windows").installs == ["torch 2.8.0+cu128"]
    assert shell.json(*flags, "--os", "linux")["picks"] == []


@pytest.mark.parametrize(
    ("machine", "request_", "cause", "way_out"),
    [
        (("K80", "470.82.01", "3.13"), "torch", "wheel-not-for-python", "Python 3.12 and PyTorch 2.3.1"),
        (("3090", "535", "3.12"), "torch==2.15.0", "driver-too-old", "580 or newer"),
        (("GTX 680", "470.82.01", "3.7"), "torch", "gpu-older-than-build", "run on the CPU"),
        (("1060", "535", "3.12"), "torch==2.15.0", "gpu-older-than-build", "leave out the versions"),
        (("3090", "535", "3.12"), "torch==2.4.1+cu126", "wheel-not-published", "--all"),
    ],
)
def test_when_nothing_fits_it_says_what_would(shell, machine, request_, cause, way_out):
    report = pick(shell, *machine, request_)
    assert (report["picks"], report.problems) == ([], [cause])
    assert way_out in " ".join([report.fix["summary"], *report.fix["remarks"]])


def test_newer_than_the_catalog_is_not_wrong(shell):
    report = pick(shell, "3090", "580", "3.12", "torch==9.0.0")
    assert (report.problems, report.notes) == ([], ["newer-than-catalog"])
    assert pick(shell, "3090", "700.10", "3.12", "torch").installs == ["torch 2.16.0+cu132"]


def test_a_driver_without_the_gpu_is_pointed_out(shell):
    report = pick(shell, "1060", "590.44.01", "3.12", "torch")
    assert "driver-dropped-gpu" in report.notes
    assert report["drivers"] == {"least": "525.60.13", "last_branch": "580", "assumed_branch": "580"}


def test_macos_has_nothing(shell):
    assert shell.json("pick", "torch", "--os", "macos").problems == ["platform-unsupported"]


def test_all_shows_the_table(shell):
    text = shell.text("pick", "torch", "--all", "--gpu", "V100", "--driver", "535", "--python-version", "3.11")
    assert "2.14.1 cu126 fits: the pick" in text
    assert "2.11.0 cu128 no code for sm_70" in text
    assert "1.12.1 cu116 not made for Python 3.11" in text
