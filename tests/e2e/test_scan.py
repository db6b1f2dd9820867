"""`scan` on what the real nvcc makes, against the real cuobjdump."""

import os
import pty
import random
import subprocess
import zipfile

import pytest

from support.oracles import cuobjdump_entries, scanned_entries
from support.standins import fatbin, library
from support.tools import CUWHY, NVIDIA, compiled, need, write

KERNEL = "__global__ void twice(float* x) { x[threadIdx.x] *= 2; }\nvoid launch(float* x) { twice<<<1, 1>>>(x); }"
SHARED = ("-shared", "-Xcompiler", "-fPIC", "-cudart", "none")


def nvcc(*flags, source=KERNEL):
    return compiled(source, need("nvcc"), *flags)


def targets(*names):
    return [f"-gencode=arch=compute_{name.split('_')[1]},code={name}" for name in names]


MANY = targets("sm_80", "sm_90a", "sm_100f", "compute_120")


def scanned(shell, path, *flags):
    return shell.json("scan", path, *flags)["files"]


@pytest.mark.parametrize(
    "flags",
    [SHARED, ("-c",), ("-fatbin",), ("-lib",), ("-c", "-rdc=true"), ("-c", "-Xfatbin", "-compress-all")],
    ids=str,
)
def test_entries_equal_cuobjdumps(shell, flags):
    path = write(shell.home / "file.a" if flags == ("-lib",) else shell.home / "file.so", nvcc(*flags, *MANY))
    [file] = scanned(shell, path)
    assert scanned_entries(file) == cuobjdump_entries(path, need("cuobjdump"))
    assert {"sm_80", "sm_90a", "sm_100f"} <= set(file["cubins"])
    assert file["ptx"] == {"compute_120": 1}


@pytest.mark.parametrize("target", ["sm_75", "sm_90a", "sm_100", "sm_100f", "sm_120a"])
def test_bare_cubin_and_ptx(shell, target):
    [cubin] = scanned(shell, write(shell.home / "a", nvcc("-cubin", f"-arch={target}")))
    [ptx] = scanned(shell, write(shell.home / "b", nvcc("-ptx", f"-arch={target}")))
    assert (cubin["cubins"], ptx["ptx"]) == ({target: 1}, {target.replace("sm", "compute"): 1})


def serves(shell, content, gpu, *flags):
    [file] = scanned(shell, write(shell.home / "lib.so", content), "--gpu", gpu, *flags)
    return file.get("gpus", [{}])[0].get("serves")


def test_a_link_stub_is_not_code(shell):
    write(shell.home / "k.o", nvcc("-c", "-Xcompiler", "-fPIC", *targets("sm_80")))
    subprocess.run([need("nvcc"), "-shared", f"-L{NVIDIA}/lib", "k.o", "-o", "k.so"], cwd=shell.home, check=True)
    linked = (shell.home / "k.so").read_bytes()
    assert "sm_75" in scanned(shell, "k.so")[0]["cubins"]
    assert (serves(shell, linked, "8.6"), serves(shell, linked, "7.5")) == ("all", "none")
    assert serves(shell, nvcc("-c", *targets("sm_80"), source="void host_only() {}"), "7.5") is None


def test_relocatable_ptx_belongs_to_its_link(shell):
    linked = nvcc(*SHARED, "-rdc=true", *targets("sm_80", "compute_80"))
    assert (serves(shell, linked, "9.0"), serves(shell, linked, "7.5")) == ("all", "none")


def test_wholly_partly_or_not_at_all(shell):
    content = library(content=fatbin("sm_80 sm_90") + fatbin("sm_86"))
    assert [serves(shell, content, gpu) for gpu in ("4090", "A100", "T4")] == ["all", "some", "none"]
    assert "partly: 1 of 2 parts" in shell.text("scan", "lib.so", "--gpu", "A100")
    assert shell.json("scan", "lib.so", "--gpu", "T4").problems == ["gpu-older-than-build"]


def test_the_driver_must_be_able_to_read_the_code(shell):
    ptx, zstd = library(content=fatbin("compute_80", isa=(8, 5))), library(content=fatbin("sm_86", flags=0x8000))
    assert [serves(shell, ptx, "3090", "--driver", driver) for driver in ("550", "555")] == ["none", "all"]
    assert [serves(shell, zstd, "3090", "--driver", driver) for driver in ("535", "550")] == ["none", "all"]


def test_deep_finds_code_among_other_data(shell):
    decoy = fatbin("sm_50")[:16] + b"no entry follows" * 8
    path = write(shell.home / "lib.so", library(".ldata", b"abc" + decoy + fatbin("sm_89") + b"def"))
    assert scanned(shell, path)[0]["cubins"] == {}
    assert "--deep" in shell.text("scan", path)
    assert scanned(shell, path, "--deep")[0]["cubins"] == {"sm_89": 1}


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wheel_gives_what_its_files_give(shell, compression):
    # Large enough that reading the section table makes the stream go back to a checkpoint.
    filler = write(shell.home / "filler", random.Random(1).randbytes(1 << 16) * 200)
    plain = write(shell.home / "lib.so", nvcc(*SHARED, *MANY))
    subprocess.run([need("objcopy"), f"--add-section=.filler={filler}", plain], check=True)
    with zipfile.ZipFile(shell.home / "a.whl", "w", compression, compresslevel=1) as wheel:
        wheel.writestr("pkg/readme.txt", "text")
        wheel.writestr("pkg/cut.so", plain.read_bytes()[:9000])
        with wheel.open("pkg/lib.so", "w", force_zip64=True) as member:
            member.write(plain.read_bytes())
    report = shell.json("scan", "a.whl")
    assert report["files"] == [scanned(shell, plain)[0] | {"path": "a.whl!pkg/lib.so"}]
    assert [unknown["fact"] for unknown in report["unknown"]] == ["a.whl!pkg/cut.so"]


def test_large_members_keep_their_order_and_their_own_damage(shell):
    targets = ["sm_90", "sm_50", "sm_86", "sm_60", "sm_80", "sm_70"]
    with zipfile.ZipFile(shell.home / "a.whl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        wheel.writestr("cut.so", library(content=fatbin("sm_80"))[:64].replace(b"\0\0", b"\xff\xff") + bytes(33 << 20))
        for number, target in enumerate(targets):
            wheel.writestr(f"{number}.so", library(content=fatbin(target)) + bytes(0 if number == 2 else 33 << 20))
    report = shell.json("scan", "a.whl")
    assert [list(file["cubins"]) for file in report["files"]] == [[target] for target in targets]
    assert [unknown["fact"] for unknown in report["unknown"]] == ["a.whl!cut.so"]


def test_a_folder_goes_on_past_what_it_cannot_read(shell):
    folder = shell.home / "lib"
    content = library(content=fatbin("sm_80"))
    write(folder / "libk.so.1", content)
    write(folder / "cut.so", content[:-100])
    write(folder / "script.so", "INPUT(libk.so.1)")
    write(folder / "sparse.so", library(content=fatbin("sm_90")))
    (folder / "libk.so").symlink_to("libk.so.1")
    (folder / "up").symlink_to("..")
    os.mkfifo(folder / "pipe.so")
    report = shell.json("scan", "lib", "--gpu", "A100")
    assert [file["path"] for file in report["files"]] == ["lib/libk.so.1", "lib/sparse.so"]
    assert [unknown["fact"] for unknown in report["unknown"]] == ["lib/cut.so"]
    assert report.problems == []
    assert "cut short or damaged" in shell.refusal("scan", "lib/cut.so")
    assert "not a library" in shell.refusal("scan", "lib/script.so")
    assert "not an ordinary file" in shell.refusal("scan", "lib/pipe.so")


def test_thin_archive(shell):
    write(shell.home / "k.o", nvcc("-c", *MANY))
    subprocess.run([need("ar"), "rcT", "thin.a", "k.o"], cwd=shell.home, check=True)
    assert scanned(shell, "thin.a")[0]["cubins"] == scanned(shell, "k.o")[0]["cubins"]


def test_mutated_files_are_read_or_refused(shell):
    with zipfile.ZipFile(shell.home / "a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr("lib.so", nvcc("-c", *MANY))
    seeds = [nvcc(flag, *MANY) for flag in ("-c", "-lib", "-fatbin")] + [(shell.home / "a.whl").read_bytes()]
    seeds.append(nvcc("-cubin", "-arch=sm_100"))
    chance = random.Random(2)
    for number in range(1500):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 8)):
            at = chance.choice([chance.randrange(200), -chance.randrange(1, 900), chance.randrange(len(data))])
            data[at] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
        write(
            shell.home / f"mutants/{number}.whl",
            bytes(data[: chance.choice([None, None, chance.randrange(len(data))])]),
        )
    for flags in ([], ["--deep"]):
        report = shell.json("scan", "mutants", "--gpu", "A100", *flags)
        assert len(report["files"]) > 300
        assert len(report["unknown"]) > 300


def test_progress_shows_on_a_terminal_only(shell):
    big = write(shell.home / "big.so", library(content=fatbin("sm_80")))
    os.truncate(big, 6 << 30)
    ours, theirs = pty.openpty()
    subprocess.run([CUWHY, "scan", "--deep", big], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    assert b"% big.so" in os.read(ours, 1 << 16)
    os.close(ours)
    os.truncate(big, 2 << 30)
    assert shell.cuwhy("scan", "--deep", big).stderr == ""
