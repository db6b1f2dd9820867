"""`fleet` on what real Slurm, pdsh and Ansible print. node02 has an old driver, node03 no cuwhy, and node05 is down."""

import shlex
import subprocess

import pytest

from support.nodes import DRIVERS, cluster_shell, groups, silent
from support.tools import CUWHY, ROOT, write

LAUNCHES = {
    "srun": "srun --nodes=4 --ntasks-per-node=1 --label sh -c './$SLURMD_NODENAME snapshot --name $SLURMD_NODENAME'",
    "srun-nameless": "srun --nodes=4 --ntasks-per-node=1 --label sh -c './$SLURMD_NODENAME snapshot'",
    "pdsh": "pdsh -w 'node[01-05]' $PWD/%h snapshot",
    "pdsh-check": "pdsh -w 'node[01-05]' $PWD/%h check --json",
    "ansible": 'ansible all -a "$PWD/{{inventory_hostname}} snapshot"',
    "ansible-one-line": 'ansible all -o -a "$PWD/{{inventory_hostname}} snapshot"',
    "ansible-failing": 'ansible all -o -m raw -a "$PWD/{{inventory_hostname}} snapshot; exit 1"',
    "ansible-tree": 'ansible all --tree tree -a "$PWD/{{inventory_hostname}} snapshot"',
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    shell = cluster_shell(folder)
    for node, kind in {"node01": "usual", "node02": "stale", "node04": "usual"}.items():
        shell.add_driver(*DRIVERS[kind])
        words = shlex.join(
            ["/usr/bin/env", "-i", *(f"{name}={value}" for name, value in shell.env.items()), str(CUWHY)]
        )
        write(folder / node, f'#!/bin/sh\nexec {words} "$@"\n').chmod(0o755)
    script = "\n".join(f"{command} >{name}.out 2>&1" for name, command in LAUNCHES.items())
    command = [ROOT / "scripts/local-cluster", "sh", "-c", script + "\ntrue"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return folder


def test_srun_splits_long_lines(outputs, shell):
    text = (outputs / "srun.out").read_text()
    assert sum(line.startswith("0: ") for line in text.splitlines()) > 2
    report = shell.json("fleet", "--expect", "node[01-05]", input=text)
    assert groups(report) == {"node02": ["driver-too-old"], "node[01,04]": []}
    assert "not found" in silent(report)["node03"]
    assert silent(report)["node05"] == "no answer"


def test_without_names_the_tasks_are_numbered(outputs, shell):
    assert groups(shell.json("fleet", outputs / "srun-nameless.out")) == {"1": ["driver-too-old"], "[0,3]": []}


@pytest.mark.parametrize("output", [*(f"{name}.out" for name in LAUNCHES if not name.startswith("srun")), "tree"])
def test_over_ssh(outputs, shell, output):
    report = shell.json("fleet", outputs / output)
    assert groups(report) == {"node02": ["driver-too-old"], "node[01,04]": []}
    reasons = silent(report)
    assert sorted(reasons) == ["node03", "node05"]
    assert "No such file" in reasons["node03"]
    assert "Connection refused" in reasons["node05"]
