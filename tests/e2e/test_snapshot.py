"""snapshot and --from. Shell.json also replays every machine of the other tests from its snapshot."""

import json
import textwrap

import pytest

from support import standins, windows
from support.shell import GTX_1060, RTX_3090
from support.tools import CUWHY, ROOT, write

SECRETS = ["hanako", "gpu-box7", "hunter2", "tk-1234", "s3cr3t", "0a000000-0000"]


@pytest.fixture
def snapshot(shell):
    standins.torch("2.9.0+cu130", standins.CU130).unpack(shell.activate())
    shell.add_driver("580.65.06", 13000, GTX_1060)
    return shell.cuwhy("snapshot", "--name", "mine").stdout


def plant(shell):
    shell.env |= {"USER": "hanako", "HOSTNAME": "gpu-box7.lab.example", "API_KEY": "s3cr3t"}
    shell.env["PYTHONPATH"] = "/scratch/hanako/code:/home/hanako/lib:/nfs/gpu-box7/shared"
    shell.env["XLA_FLAGS"] = "https://me:hunter2@example.org/t/tk-1234/x?key=s3cr3t"
    shell.env["CUDA_VISIBLE_DEVICES"] = "GPU-0a000000-0000-0000-0000-000000000000"
    shell.env["CUWHY_TORCH_INDEX"] = "https://me:hunter2@example.org/whl"
    standins.torch("2.9.0+cu130", standins.CU130).unpack(shell.activate("hanako_env"))
    shell.add_driver("580.65.06", 13000, GTX_1060, RTX_3090)


def test_it_is_one_line_with_its_format_and_its_verdict(shell, snapshot):
    assert snapshot.count("\n") == 1
    assert snapshot.startswith('{"schema":1,"snapshot":1,"name":"mine","findings":[{"cause":"gpu-older-than-build"')
    assert shell.cuwhy("snapshot").returncode == 0


@pytest.mark.parametrize("command", [["snapshot"], ["--format", "markdown", "-v"], ["--format", "html", "-v"]], ids=str)
def test_planted_names_and_secrets_are_not_shared(shell, command):
    plant(shell)
    shared = shell.cuwhy(*command).stdout
    assert "GTX 1060" in shared
    assert [secret for secret in [*SECRETS, str(shell.home)] if secret in shared] == []
    assert str(shell.home) in shell.cuwhy(*command, "--no-redact").stdout


def test_only_listed_variables_are_kept_even_without_redaction(shell):
    plant(shell)
    assert "API_KEY" not in shell.cuwhy("snapshot", "--no-redact").stdout
    assert shell.json().problems == ["gpu-older-than-build"]


def test_a_host_that_is_named_like_its_gpu(shell):
    shell.env["HOSTNAME"] = "geforce"
    shell.add_driver("580.65.06", 13000, RTX_3090)
    assert '"name":"GeForce RTX 3090"' in shell.cuwhy("snapshot").stdout


def test_the_owner_of_a_windows_tree_is_not_named(shell):
    site = windows.python(shell.home / "c/Users/Yuta Sato/AppData/Local/Programs/Python/Python312")
    windows.torch("2.9.0+cu130", standins.CU130).unpack(site)
    snapshot = shell.cuwhy("snapshot", "--root", "c", "--gpu", "1060").stdout
    assert "yuta" not in snapshot.lower() and "sato" not in snapshot.lower()
    assert shell.json("--from", "-", input=snapshot).fix["commands"][0].startswith("C:\\Users\\user\\AppData")


def test_serial_numbers_in_the_kernels_log(shell):
    write(shell.home / "t/var/log/dmesg", "NVRM: GPU Board Serial Number: 1324019\nNVRM: loading\n")
    write(shell.home / "t/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: Tesla T4\n")
    snapshot = shell.cuwhy("snapshot", "--root", "t").stdout
    assert "NVRM: loading" in snapshot and "1324019" not in snapshot


def test_pick_lint_and_flags_take_it(shell, snapshot):
    write(shell.home / "s.json", snapshot)
    write(shell.home / "requirements.txt", "torch==2.16.0\n")
    live = [shell.json("pick", "torch").installs, shell.json("lint").problems]
    shell.env = {"HOME": str(shell.home), "ASAN_OPTIONS": shell.env["ASAN_OPTIONS"]}
    assert [
        shell.json("pick", "torch", "--from", "s.json").installs,
        shell.json("lint", "--from", "s.json").problems,
    ] == live
    assert live[1] == ["gpu-older-than-build"]
    assert shell.json("--from", "s.json", "--gpu", "4090").problems == []
    assert "--from has a machine" in shell.refusal("--from", "s.json", "--env", "venv")


@pytest.mark.parametrize(
    "mangle",
    [
        lambda text: f"Here it is {{thanks}}:\n```json\n{text}```\nAny idea?".encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: "\r\n".join(textwrap.wrap(text, 120, drop_whitespace=False)).encode(),
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True).encode(),
        lambda text: text.replace('"os":{', '"later":[{"a":1}],"os":{"later":true,').encode(),
    ],
    ids=["forum", "powershell", "bom", "wrapped", "sorted", "unknown keys"],
)
def test_it_survives(shell, snapshot, mangle):
    assert shell.json("--from", write(shell.home / "s.txt", mangle(snapshot))).problems == ["gpu-older-than-build"]


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text[:-2], "cut short"),
        (lambda text: text.replace('"snapshot":1', '"snapshot":2'), "newer format (2)"),
        (lambda text: text.replace('"schema":1', '"schema":7'), "newer format (7)"),
        (lambda text: text.replace('"6.1"', "6.1"), 'damaged at "compute_capability"'),
        (lambda text: text.replace('"family":"linux"', '"family":"plan9"'), 'damaged at "family"'),
        (lambda text: text.replace('"gpus":', '"gpus"'), "missing or changed"),
        (lambda text: '{"schema":1,"facts":' + "[" * 100_000, "too deep"),
        (lambda text: text + text, "several snapshots"),
        (lambda text: "", "not the output"),
        (lambda text: '{"schema":1,"findings":[]}', "not the output"),
    ],
)
def test_a_bad_one_is_refused(shell, snapshot, spoil, complaint):
    assert complaint in shell.refusal("--from", write(shell.home / "s.json", spoil(snapshot)))


def test_every_value_may_be_of_another_type(shell, snapshot):
    def variants(value):
        for key in value if isinstance(value, dict) else range(len(value[:1])) if isinstance(value, list) else []:
            old = value[key]
            for value[key] in ([], "x"):
                yield
            value[key] = old
            yield from variants(old)

    whole = json.loads(snapshot)
    for _ in variants(whole["facts"]):
        done = shell.cuwhy("--from", "-", input=json.dumps(whole))
        assert done.returncode in (0, 1, 2) and "bug in cuwhy" not in done.stderr, json.dumps(whole)


def test_the_public_keys_alone_are_enough(shell):
    torch = {"name": "torch", "version": "2.9.0", "variant": "cu130", "cuda": "13.0", "cubins": ["sm_75"], "ptx": []}
    facts = {"os": {"family": "windows", "arch": "x86_64"}, "driver": {"version": "581.57"}, "packages": [torch]}
    facts |= {"gpus": [{"name": "GTX\x1b[2J 1060", "compute_capability": "6.1"}], "python": {"version": "3.12.4"}}
    text = json.dumps({"schema": 1, "facts": facts})
    assert shell.json("--from", "-", input=text).installs == ["torch 2.9.0+cu126"]
    assert "\x1b" not in shell.cuwhy("--from", "-", input=text).stdout


def test_format_1_still_opens(shell):
    report = shell.json("--from", ROOT / "tests/samples/snapshot-1.json")
    assert report.problems == ["gpu-newer-than-build"]
    assert report.installs[0] == "torch 2.7.1+cu128"
    assert "libcublas.so.12" in [library["name"] for library in report["libraries"]]


def test_output_is_whole_or_untouched(shell, snapshot):
    old = write(shell.home / "s.json", "old")
    done = shell.paste(f"trap '' XFSZ; ulimit -f 1; {CUWHY} snapshot --output s.json", check=False)
    assert "cannot write to s.json" in done.stderr
    assert (old.read_text(), list(shell.home.glob("s.json*"))) == ("old", [old])
