"""The files of a container's host, by their paths in a tree."""

import json
from pathlib import Path

from support.tools import write
from support.trees import AMPERE, PROPRIETARY, add_device

Files = dict[str, str | None]

LIBCUDA = "usr/lib/x86_64-linux-gnu/libcuda.so.550.127.08"
DAEMON = "etc/docker/daemon.json"
CONFIG = "etc/nvidia-container-runtime/config.toml"
SPEC = "etc/cdi/nvidia.yaml"
FRESH_SPEC = "var/run/cdi/nvidia.yaml"
CONTAINERD_CONFIG = "etc/containerd/config.toml"
HOOK = "usr/bin/nvidia-container-runtime-hook"
RUNTIMES = {"nvidia": {"path": "nvidia-container-runtime", "args": []}}


def spec(library: str = LIBCUDA, node: str = "/dev/nvidia0", schema: str = "0.5.0") -> str:
    return f"""---
cdiVersion: {schema}
kind: nvidia.com/gpu
devices:
  - name: all
    containerEdits:
      deviceNodes:
        - path: {node}
containerEdits:
  mounts:
    - hostPath: /{library}
      containerPath: /{library}
      options: [ro, nosuid, nodev, bind]
"""


def daemon(**settings: object) -> str:
    return json.dumps({key.replace("_", "-"): value for key, value in settings.items()}, indent=4)


def config(cli: str = "", mode: str = "auto") -> str:
    return f'[nvidia-container-cli]\n{cli}\n\n[nvidia-container-runtime]\nmode = "{mode}"\n'


def installed(**versions: str) -> Files:
    entry = "Package: {}\nStatus: install ok installed\nVersion: {}\n\n"
    return {"var/lib/dpkg/status": "".join(entry.format(name.replace("_", "-"), v) for name, v in versions.items())}


DRIVER: Files = {
    "etc/os-release": "ID=ubuntu\nID_LIKE=debian\nVERSION_ID=24.04\n",
    "proc/driver/nvidia/version": PROPRIETARY,
    LIBCUDA: "",
    **{f"dev/{name}": "" for name in ("nvidia0", "nvidiactl", "nvidia-uvm")},
}
BASE: Files = {"usr/bin/nvidia-ctk": "", "usr/bin/nvidia-container-runtime": "", CONFIG: config()}
TOOLKIT: Files = BASE | {HOOK: ""}
DOCKER: Files = {"usr/bin/docker": "", "usr/bin/dockerd": "", "usr/bin/containerd": ""}
PODMAN: Files = {"usr/bin/podman": ""}
KUBERNETES: Files = {"usr/bin/containerd": "", "usr/bin/kubelet": ""}
ROOTLESS: Files = {"home/ada/.docker/config.json": '{"currentContext": "rootless"}'}
DROP_IN: Files = {
    CONTAINERD_CONFIG: 'version = 2\nimports = ["/etc/containerd/conf.d/*.toml"]\n',
    "etc/containerd/conf.d/99-nvidia.toml": """[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]
BinaryName = "/usr/bin/nvidia-container-runtime"
""",
}
APT_LIST = "deb {}https://nvidia.github.io/libnvidia-container/stable/deb/$(ARCH) /\n"
APT_LISTS: Files = {
    "etc/apt/sources.list.d/nvidia-container-toolkit.list": APT_LIST.format("[signed-by=/usr/share/keyrings/n.gpg] "),
    "etc/apt/sources.list.d/nvidia-docker.list": APT_LIST.format(""),
}

SEEDS = [
    DOCKER | TOOLKIT | APT_LISTS | {DAEMON: daemon(runtimes=RUNTIMES, features={"cdi": True}), SPEC: spec()},
    DOCKER | TOOLKIT | ROOTLESS | installed(docker_ce="5:28.2.2-1", nvidia_container_toolkit="1.17.8-1"),
    PODMAN | BASE | installed(podman="4.3.1") | {SPEC: spec(schema="0.7.0"), FRESH_SPEC: spec()},
    KUBERNETES | TOOLKIT | DROP_IN,
]


def make_host(tree: Path, files: Files) -> Path:
    """A machine whose driver works, with these files. One that is None is left out."""
    add_device(tree, "0000:01:00.0", "0x10de", AMPERE, driver="nvidia")
    for name, text in (DRIVER | files).items():
        if text is not None:
            write(tree / name, text)
    return tree
