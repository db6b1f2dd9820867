"""Why a driver is not loaded, or does not fit, and each distribution's way to mend it."""

import pytest

from support.linking import shared
from support.tools import write
from support.trees import OPEN, PROPRIETARY, add_device

PASCAL, AMPERE, BLACKWELL = "0x1c03", "0x2204", "0x2b85"
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
MODULE = "updates/dkms/nvidia.ko.zst: kernel/drm.ko\n"
NO_MODULE = "kernel/drivers/video/nvidiafb.ko:\nkernel/nvidia-wmi-ec-backlight.ko:\n"


def system(shell, gpu=AMPERE, release="ID=ubuntu", driver=None, **files):
    tree = shell.home / "tree"
    add_device(tree, "0000:01:00.0", "0x10de", gpu, driver=driver)
    usual = {"etc/os-release": release, "proc/sys/kernel/osrelease": "6.8.0-2\n"}
    for name, content in (usual | {"lib/modules/6.8.0-2/modules.dep": NO_MODULE} | files).items():
        if content is not None:
            write(tree / name, content)
    return tree


@pytest.mark.parametrize(
    ("release", "gpu", "command"),
    [
        ("ID=ubuntu", AMPERE, "ubuntu-drivers install"),
        ('ID=linuxmint\nID_LIKE="ubuntu debian"', PASCAL, "apt install nvidia-driver-580"),
        ("ID=debian", AMPERE, "apt install linux-headers-amd64 nvidia-driver libcuda1"),
        ("ID=debian", BLACKWELL, "apt install linux-headers-amd64 nvidia-open"),
        ("ID=fedora", AMPERE, "dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda"),
        ("ID=fedora", PASCAL, "dnf install akmod-nvidia-580xx xorg-x11-drv-nvidia-580xx-cuda"),
        ('ID="rocky"\nID_LIKE="rhel centos fedora"', AMPERE, "dnf install nvidia-open"),
        ("ID=arch", AMPERE, "pacman -Syu nvidia-open nvidia-utils"),
        ("ID=arch", PASCAL, None),
        ("ID=gentoo", AMPERE, None),
    ],
)
def test_the_install_fits_the_distribution_and_warns_of_the_screen(shell, release, gpu, command):
    report = shell.json("--root", system(shell, gpu, release))
    assert report.problems == ["driver-missing"]
    assert report.fix["commands"] == ([f"sudo {command}"] if command else [])
    assert "screen blank" in report.fix["remarks"][-1]


INSTALLED = {"lib/modules/6.8.0-2/modules.dep": MODULE}


@pytest.mark.parametrize(
    ("files", "driver", "advice"),
    [
        (INSTALLED, None, "modprobe nvidia"),
        ({"lib/modules/6.8.0-2/modules.dep": "updates/nvidia-current.ko:\n"}, None, "modprobe nvidia"),
        (INSTALLED, "nouveau", "blacklist nouveau"),
        (INSTALLED | {SECURE_BOOT: b"\6\0\0\0\1"}, "nouveau", "mokutil --import"),
        (INSTALLED | {SECURE_BOOT: b"\6\0\0\0\0"}, None, "modprobe nvidia"),
        (INSTALLED | {"etc/modprobe.d/off.conf": "blacklist nvidia\n"}, None, "/etc/modprobe.d/off.conf"),
        (INSTALLED | {"etc/modprobe.d/fb.conf": "blacklist nvidiafb\n# blacklist nvidia\n"}, None, "modprobe nvidia"),
        ({"lib/modules/6.8.0-1/modules.dep": MODULE}, None, "linux-headers-6.8.0-2"),
        ({"lib/modules/6.8.0-3/modules.dep": MODULE, "lib/modules/6.8.0-2/modules.dep": None}, None, "has removed"),
    ],
)
def test_what_keeps_an_installed_driver_out(shell, files, driver, advice):
    report = shell.json("--root", system(shell, driver=driver, **files))
    assert report.problems == ["driver-missing"]
    assert advice in " ".join([report.fix["summary"], *report.fix["commands"]])


def loaded(shell, gpu, banner):
    return system(shell, gpu, driver="nvidia", **{"proc/driver/nvidia/version": banner})


@pytest.mark.parametrize(
    ("gpu", "banner", "cause", "package"),
    [
        (BLACKWELL, PROPRIETARY.replace("550", "580"), "driver-needs-open-module", "nvidia-driver-580-open"),
        (PASCAL, OPEN, "driver-needs-proprietary-module", "nvidia-driver-580"),
        (PASCAL, OPEN.replace("580", "590"), "driver-dropped-gpu", "nvidia-driver-580"),
        (BLACKWELL, PROPRIETARY, "driver-too-old-for-gpu", "install"),
        (BLACKWELL, OPEN, None, None),
        (PASCAL, PROPRIETARY, None, None),
    ],
)
def test_the_kind_of_module(shell, gpu, banner, cause, package):
    report = shell.json("--root", loaded(shell, gpu, banner))
    assert report.problems == ([cause] if cause else [])
    assert not cause or report.fix["commands"][0].endswith(package)


@pytest.mark.parametrize(
    ("file", "problems"),
    [
        ("libcuda.so.550.127.08", []),
        ("libcuda.so.550.144.03", ["driver-version-mismatch"]),
        ("compat/libcuda.so.535.104.05", ["driver-version-mismatch"]),
        ("compat/libcuda.so.580.65.06", ["forward-compat-unsupported"]),
        ("stubs/libcuda.so", ["stub-driver-loaded"]),
    ],
)
def test_the_libcuda_that_would_be_loaded(shell, file, problems):
    tree = loaded(shell, AMPERE, PROPRIETARY)
    shared(tree / "usr/lib" / file, soname="libcuda.so.1")
    (tree / "usr/lib/libcuda.so.1").symlink_to(file)
    assert shell.json("--root", tree).problems == problems


def test_a_jetsons_gpu_is_named_by_its_chip(shell):
    tree = shell.home / "tree"
    write(tree / "proc/device-tree/compatible", "nvidia,p3768-0000+p3767-0005\0nvidia,tegra234\0")
    write(tree / "proc/device-tree/model", "NVIDIA Jetson Orin Nano Developer Kit\0")
    report = shell.json("--root", tree)
    assert report.problems == []
    assert [(gpu["name"], gpu["compute_capability"]) for gpu in report["facts"]["gpus"]] == [
        ("Jetson Orin Nano Developer Kit", "8.7")
    ]
