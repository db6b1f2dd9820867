"""check --containers: each fault of a host beside its near miss, and the commands that use it."""

import json
import os
from pathlib import Path

import pytest

from support.container_hosts import (
    APT_LIST,
    APT_LISTS,
    BASE,
    CONFIG,
    CONTAINERD_CONFIG,
    DAEMON,
    DOCKER,
    DROP_IN,
    FRESH_SPEC,
    HOOK,
    KUBERNETES,
    PODMAN,
    ROOTLESS,
    RUNTIMES,
    SPEC,
    TOOLKIT,
    Files,
    config,
    daemon,
    installed,
    make_host,
    spec,
)
from support.shell import RTX_3090, Report, Shell
from support.tools import write

NO_GPU = "container-without-gpu"
TOO_OLD = "container-toolkit-too-old"
SECRET = "c2VjcmV0LXBhc3N3b3Jk"
STALE = spec(library="usr/lib64/libEGL_nvidia.so.550.54.14")
GENERATE = "sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml"
NO_HOOK = 'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].'

GOOD_DOCKER = DOCKER | TOOLKIT
GOOD_PODMAN = PODMAN | BASE | {SPEC: spec()}
CDI_DOCKER = DOCKER | BASE | {SPEC: spec()} | installed(docker_ce="5:27.1.1-1~ubuntu")
NO_CGROUPS: Files = {CONFIG: config("no-cgroups = true")}
CGROUP_V2: Files = {"sys/fs/cgroup/cgroup.controllers": "cpu io memory"}
SELINUX = "sys/fs/selinux/enforce"
WSL: Files = {"proc/version": "Linux version 5.15.167.4-microsoft-standard-WSL2"}


def check(shell: Shell, files: Files, *flags: str, name: str = "tree") -> Report:
    """Its own output must lead to the same verdict."""
    done = shell.cuwhy("check", "--containers", "--json", "--root", make_host(shell.home / name, files), *flags)
    report = Report(json.loads(done.stdout))
    assert done.returncode == any(finding["severity"] == "error" for finding in report["findings"])
    assert shell.json("check", "--containers", "--from", "-", input=done.stdout).verdict == report.verdict
    return report


# The host, the change that breaks it, words of the cure, and a change that looks alike and breaks nothing.
FAULTS = {
    "stale spec": (GOOD_PODMAN, {SPEC: STALE}, GENERATE, {SPEC: STALE, FRESH_SPEC: spec()}),
    "stale spec that wins": (
        GOOD_PODMAN,
        {FRESH_SPEC: STALE},
        "--output=/var/run/cdi/nvidia.yaml",
        {FRESH_SPEC: spec()},
    ),
    "node gone": (
        GOOD_PODMAN,
        {SPEC: spec(node="/dev/dri/renderD129")},
        GENERATE,
        {SPEC: spec(node="/dev/dri/renderD129"), "dev/dri/renderD129": ""},
    ),
    "node not made": (
        GOOD_PODMAN,
        {SPEC: spec(node="/dev/nvidia-modeset")},
        "nvidia-modprobe",
        {SPEC: spec(node="/dev/nvidia-uvm")},
    ),
    "no spec": (
        GOOD_PODMAN,
        {SPEC: spec().replace("nvidia.com", "amd.com")},
        GENERATE,
        {SPEC: None, "run/cdi/nvidia.yaml": spec()},
    ),
    "two specs": (
        GOOD_PODMAN,
        {"etc/cdi/gpu.yaml": spec()},
        "gpu.yaml.disabled",
        {"etc/cdi/gpu.yaml.disabled": spec()},
    ),
    "spec too new": (
        GOOD_PODMAN | {SPEC: spec(schema="0.7.0")},
        installed(podman="4.3.1+ds1-8"),
        "--feature-flag no-additional-gids-for-device-nodes --output=/etc/cdi/nvidia.yaml",
        installed(podman="5.1.0"),
    ),
    "podman before cdi": (GOOD_PODMAN, installed(podman="3.4.4+ds1"), "Podman to 4.1", installed(podman="4.1.0")),
    "cdi off": (CDI_DOCKER, {}, "--cdi.enabled", {DAEMON: daemon(features={"cdi": True})}),
    "cdi turned off": (
        CDI_DOCKER | installed(docker_ce="5:28.3.0-1"),
        {DAEMON: daemon(features={"cdi": False})},
        "--cdi.enabled",
        {},
    ),
    "no toolkit": (DOCKER, {}, "sudo apt install nvidia-container-toolkit", TOOLKIT),
    "no hook": (GOOD_DOCKER, {HOOK: None}, "apt install", {HOOK: None, DAEMON: daemon(runtimes=RUNTIMES)}),
    "no toolkit for podman": (
        PODMAN | {"etc/os-release": 'ID=rocky\nID_LIKE="rhel fedora"'},
        {},
        "sudo dnf install nvidia-container-toolkit",
        {SPEC: spec()},
    ),
    "default runtime gone": (
        GOOD_DOCKER | {DAEMON: daemon(runtimes=RUNTIMES, default_runtime="nvidia")},
        {"usr/bin/nvidia-container-runtime": None},
        "runtime configure --runtime=docker",
        {},
    ),
    "rootless with cgroups": (GOOD_DOCKER | ROOTLESS, {}, "no-cgroups --in-place", NO_CGROUPS),
    "rootful without cgroups": (GOOD_DOCKER, NO_CGROUPS, "no-cgroups=false", {CONFIG: config("#no-cgroups = true")}),
    "desktop": (
        GOOD_DOCKER,
        {"home/ada/.docker/config.json": '{"currentContext": "desktop-linux"}'},
        "docker context use default",
        {"home/ada/.docker/config.json": '{"currentContext": "default", "credsStore": "desktop"}'},
    ),
    "snap": (GOOD_DOCKER, {"snap/bin/docker": ""}, "snap remove docker", {"snap/bin/firefox": ""}),
    "driver root": (
        GOOD_DOCKER | {CONFIG: config('root = "/run/nvidia/driver"')},
        {},
        "nvidia-container-cli.root=/",
        {"run/nvidia/driver/usr/lib64/libnvidia-ml.so.1": ""},
    ),
    "mode without a runtime": (
        GOOD_DOCKER,
        {CONFIG: config(mode="csv")},
        "runtime configure --runtime=docker",
        {CONFIG: config(mode="legacy")},
    ),
    "drop-in not imported": (
        KUBERNETES | TOOLKIT | DROP_IN,
        {CONTAINERD_CONFIG: "version = 2\n"},
        "runtime configure --runtime=containerd",
        {},
    ),
    "spec behind --gpus": (
        GOOD_DOCKER | installed(docker_ce="5:29.2.0-1"),
        {SPEC: STALE},
        GENERATE,
        {SPEC: spec()},
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_and_its_near_miss(shell: Shell, fault: str) -> None:
    host, change, cure, near_miss = FAULTS[fault]
    report = check(shell, host | change)
    assert [(found["cause"], found["severity"]) for found in report["findings"]] == [(NO_GPU, "error")]
    assert cure in json.dumps(report.fix)
    report = check(shell, host | near_miss, name="sound")
    assert (report["findings"], report["confirmed"]) == ([], True)


@pytest.mark.parametrize(
    ("files", "cure", "start"),
    [
        ({CONFIG: config(mode="csv"), DAEMON: daemon(runtimes=RUNTIMES)}, "--runtime nvidia", "--runtime=nvidia"),
        ({SPEC: STALE} | installed(docker_ce="5:28.3.0-1"), GENERATE, "--gpus all"),
        (APT_LISTS, "nvidia-docker.list.disabled", "--gpus all"),
    ],
    ids=["mode", "stale spec", "apt"],
)
def test_a_fault_beside_a_way_that_works_is_a_warning(shell: Shell, files: Files, cure: str, start: str) -> None:
    report = check(shell, GOOD_DOCKER | files)
    assert [finding["severity"] for finding in report["findings"]] == ["warning"]
    assert cure in json.dumps(report.fix)
    assert start in report["start_container"][0]


@pytest.mark.parametrize(
    ("files", "cure", "near_miss"),
    [
        (GOOD_PODMAN | {SELINUX: "1"}, "label=disable", {SELINUX: "0"}),
        (GOOD_PODMAN | {SELINUX: "1"}, "label=disable", {"sys/fs/selinux/booleans/container_use_devices": "1 1"}),
        (GOOD_DOCKER | CGROUP_V2, "cgroupfs", {DAEMON: daemon(exec_opts=["native.cgroupdriver=cgroupfs"])}),
        (GOOD_DOCKER | PODMAN, GENERATE, {SPEC: spec()}),
    ],
    ids=["selinux", "selinux with devices", "systemd", "unused engine"],
)
def test_a_risk_is_a_note(shell: Shell, files: Files, cure: str, near_miss: Files) -> None:
    report = check(shell, files)
    assert (report.problems, report.notes) == ([], [NO_GPU])
    assert cure in json.dumps(report.fix)
    assert check(shell, files | near_miss, name="sound")["findings"] == []


def test_a_toolkit_from_before_cgroup_v2(shell: Shell) -> None:
    old = GOOD_DOCKER | {"usr/lib64/libnvidia-container.so.1.7.0": ""}
    assert check(shell, old | CGROUP_V2).problems == [TOO_OLD]
    assert check(shell, old, name="sound").problems == []


@pytest.mark.parametrize(("version", "problems"), [("1.14.3-1", [TOO_OLD]), ("1.14.4-1", [])])
def test_the_toolkit_against_the_driver_of_windows(shell: Shell, version: str, problems: list[str]) -> None:
    files = GOOD_DOCKER | WSL | installed(nvidia_container_toolkit=version)
    assert check(shell, files, "--driver", "560.94").problems == problems


@pytest.mark.parametrize(
    "files",
    [
        GOOD_DOCKER | NO_CGROUPS | {"run/systemd/container": "lxc"},
        GOOD_DOCKER | {SELINUX: "1"},
        GOOD_DOCKER | APT_LISTS | {"etc/apt/sources.list.d/nvidia-docker.list": "#" + APT_LIST.format("")},
        GOOD_PODMAN | {"usr/bin/docker": '#!/bin/sh\nexec /usr/bin/podman "$@"\n'},
        GOOD_PODMAN | {"etc/cdi/other.yaml": "{"},
        GOOD_PODMAN | {SPEC: spec(library="run/nvidia-persistenced/socket")},
        PODMAN | TOOLKIT | {"usr/share/containers/oci/hooks.d/oci-nvidia-hook.json": "{}"},
        DOCKER | WSL | {"home/ada/.docker/config.json": '{"currentContext": "desktop-linux"}'},
        DOCKER | {"home/ada/.docker/config.json": '{"currentContext": "gpu-server"}'},
        KUBERNETES | {"home/kubernetes/bin/nvidia/bin/nvidia-smi": ""},
        {"snap/bin/docker": "", "var/snap/docker/current/config/daemon.json": daemon(runtimes=RUNTIMES)},
        {},
    ],
)
def test_an_unusual_host_that_works(shell: Shell, files: Files) -> None:
    assert check(shell, files)["findings"] == []


@pytest.mark.parametrize(
    ("files", "engine", "line"),
    [
        (GOOD_DOCKER, "Docker", "docker run --rm --gpus all ubuntu nvidia-smi"),
        (GOOD_PODMAN, "Podman", "podman run --rm --device nvidia.com/gpu=all ubuntu nvidia-smi"),
        ({"usr/bin/apptainer": ""}, "Apptainer", "apptainer exec --nv IMAGE nvidia-smi"),
        (KUBERNETES | TOOLKIT | DROP_IN, "containerd", "kubectl run gpu-test"),
    ],
)
def test_ok_names_the_engine_and_its_line(shell: Shell, files: Files, engine: str, line: str) -> None:
    arguments = ("check", "--containers", "--root", make_host(shell.home / "tree", files))
    assert shell.text(*arguments).startswith(f"ok: the driver and the settings let {engine} ")
    for form in ("text", "markdown", "html"):
        assert line in shell.text(*arguments, "--format", form)


@pytest.mark.parametrize(
    ("host", "file", "text", "reason"),
    [
        (GOOD_PODMAN, SPEC, "kind: nvidia.com/gpu\ndevices: [", "syntax error"),
        (GOOD_PODMAN, SPEC, "", "lacks a cdiVersion"),
        (GOOD_PODMAN, SPEC, "[" * 33 + "]" * 33, "32 levels"),
        (GOOD_PODMAN, SPEC, "a: &a [*a]", "aliases"),
        (GOOD_PODMAN, SPEC, spec() + "#" * (512 << 10), "512 KB"),
        (GOOD_PODMAN | {SPEC: STALE}, FRESH_SPEC, "{", "syntax error"),
        (GOOD_DOCKER, DAEMON, f'{{\n"proxies": "{SECRET}\n', "daemon.json:2: it has a syntax error"),
        (GOOD_DOCKER, DAEMON, "[" * 100_000, "daemon.json"),
        (GOOD_DOCKER, DAEMON, '{"mtu": 1e999}', "syntax error"),
        (GOOD_DOCKER | ROOTLESS, CONFIG, "no-cgroups = tru", "syntax error"),
        (GOOD_DOCKER, "home/ada/.docker/config.json", f'{{"auths": "{SECRET}', "syntax error"),
        (KUBERNETES | TOOLKIT, CONTAINERD_CONFIG, f"{SECRET} = 1\n{SECRET} = 2\n", "config.toml:2"),
    ],
    ids=range(12),
)
def test_damage_could_not_be_checked(shell: Shell, host: Files, file: str, text: str, reason: str) -> None:
    report = check(shell, host | {file: text})
    assert (report["findings"], report["confirmed"]) == ([], False)
    assert SECRET not in json.dumps(report)
    assert reason in shell.text("check", "--containers", "--root", shell.home / "tree").split("Could not be checked")[1]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (GOOD_PODMAN | {SPEC: spec(schema="0.7.0")}, "its version is not known"),
        (DOCKER | {"home/ada/.docker/config.json": '{"currentContext": "gpu-server"}'}, "not on this machine"),
    ],
)
def test_a_doubt_has_its_reason(shell: Shell, files: Files, reason: str) -> None:
    report = check(shell, files)
    assert (report["findings"], report["confirmed"]) == ([], False)
    assert reason in json.dumps(report["unknown"])


def test_too_many_specs_could_not_be_checked(shell: Shell) -> None:
    report = check(shell, GOOD_PODMAN | {f"etc/cdi/{number}.json": "{}" for number in range(256)})
    assert report["findings"] == []
    assert "more than 256 files" in json.dumps(report["unknown"])


def test_no_credential_is_shown_or_kept(shell: Shell) -> None:
    files = {
        "home/ada/.docker/config.json": json.dumps({"auths": {"registry.example": {"auth": SECRET}}}),
        DAEMON: daemon(runtimes=RUNTIMES, proxies={"https-proxy": f"http://ada:{SECRET}@proxy.example"}),
        CONTAINERD_CONFIG: f'[plugins.cri.registry.configs.a.auth]\npassword = "{SECRET}"\n',
    }
    tree = make_host(shell.home / "tree", GOOD_DOCKER | KUBERNETES | files)
    for form in ("text", "json", "markdown", "html"):
        output = shell.text("check", "--containers", "--root", tree, "--verbose", "--no-redact", "--format", form)
        assert "containerd" in output
        assert SECRET not in output


def test_plain_check_and_snapshots_leave_the_host_alone(shell: Shell) -> None:
    tree = make_host(shell.home / "tree", PODMAN | {SPEC: STALE})
    assert shell.json("check", "--root", tree).problems == []
    snapshot = shell.cuwhy("snapshot", "--root", tree).stdout
    assert "container_host" not in snapshot
    assert "nothing on containers" in shell.refusal("check", "--containers", "--from", "-", input=snapshot)
    assert "goes with none" in shell.refusal("check", "--containers", "--all")


@pytest.mark.parametrize(
    ("files", "text", "cure", "wrong"),
    [
        (GOOD_DOCKER, NO_HOOK, "systemctl restart docker", "apt install"),
        (DOCKER | {"etc/os-release": "ID=arch"}, NO_HOOK, "pacman -S", "apt install"),
        (
            GOOD_DOCKER | NO_CGROUPS,
            "$ docker run --gpus all app nvidia-smi\nFailed to initialize NVML: Unknown Error",
            "no-cgroups=false",
            "restart the container",
        ),
        (
            GOOD_PODMAN | {FRESH_SPEC: STALE},
            "Error: crun: cannot stat `/usr/lib64/libEGL_nvidia.so.550.54.14`: No such file or directory",
            "--output=/var/run/cdi/nvidia.yaml",
            "--output=/etc",
        ),
        (
            GOOD_DOCKER | {CONFIG: config('root = "/run/nvidia/driver"')},
            "nvidia-container-cli: initialization error: load library failed: libnvidia-ml.so.1",
            "nvidia-container-cli.root=/",
            "docker context",
        ),
        (
            GOOD_PODMAN | {SELINUX: "1"},
            "$ podman run --device nvidia.com/gpu=all app\nFailed to initialize NVML: Insufficient Permissions",
            "label=disable",
            "usermod",
        ),
    ],
    ids=["restart", "install", "cgroups", "spec", "root", "selinux"],
)
def test_explain_takes_the_cure_from_the_host(shell: Shell, files: Files, text: str, cure: str, wrong: str) -> None:
    report = shell.json("explain", "--root", make_host(shell.home / "tree", files), input=text)
    assert report.problems == ["device-permission-denied" if SELINUX in files else NO_GPU]
    assert cure in json.dumps(report.fix)
    assert wrong not in json.dumps(report.fix)


def test_explain_does_not_blame_the_host_for_another_error(shell: Shell) -> None:
    text = "$ docker run --gpus all app\nRuntimeError: CUDA error: device-side assert triggered"
    report = shell.json("explain", "--root", make_host(shell.home / "tree", DOCKER), input=text)
    assert report.problems == ["device-side-assert"]


def test_a_group_without_a_name_is_harmless(shell: Shell) -> None:
    report = shell.json("explain", input="groups: cannot find name for group ID 993")
    assert (report.problems, report.notes) == ([], ["harmless-message"])


@pytest.mark.skipif(Path("/snap/bin/docker").exists() or os.name != "posix", reason="needs a host without that snap")
def test_run_reads_the_host_of_the_container(shell: Shell) -> None:
    shell.add_driver("550.127.08", 12040, RTX_3090)
    message = "nvidia-container-cli: initialization error: load library failed: libnvidia-ml.so.1"
    write(shell.bin / "docker", f"#!/bin/sh\necho '{message}' >&2\nexit 125\n").chmod(0o755)
    write(shell.home / ".docker/config.json", '{"currentContext": "desktop-linux"}')
    done = shell.cuwhy("run", "--", "docker", "run", "--gpus", "all", "ubuntu")
    assert done.returncode == 125
    assert "docker talks to Docker Desktop" in done.stderr
    assert "talks to" not in shell.cuwhy("run", "--", "docker", "--context", "far", "run", "ubuntu").stderr
