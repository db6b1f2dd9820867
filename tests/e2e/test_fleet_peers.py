"""The sick node that only its peers show, and the nodes that merely differ."""

import copy
import json
from pathlib import Path

import pytest

from support.nodes import DRIVERS, cluster_shell, groups

BUSES = ("1a", "1b", "1c", "1d")
SPARE = 4


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    """Four GPUs, four ports in use and a spare one."""
    shell = cluster_shell(tmp_path_factory.mktemp("nodes"))
    shell.add_driver("580.65.06", 13000, *[f"NVIDIA A100-SXM4-80GB|8|0|{bus}|20b2" for bus in BUSES])
    shell.env |= {"NCCL_SOCKET_IFNAME": "ib0", "NCCL_DEBUG_FILE": "/logs/mine"}
    snapshot = json.loads(shell.cuwhy("snapshot", "--name", "NAME").stdout)
    links = {"pcie_width": 16, "widest_pcie": 16, "nvlinks": 12}
    snapshot["facts"]["health"] = {
        "gpus": [{"pci_address": f"0000:{bus}:00.0", **links} for bus in BUSES],
        "ports": [
            {"name": f"mlx5_{n}:1", "state": "DOWN" if n == SPARE else "ACTIVE", "rate_gbps": 200} for n in range(5)
        ],
    }
    return snapshot


@pytest.fixture
def fleet(healthy):
    """The lines of a node for each change, after those of the healthy ones."""

    def lines(well, *changes):
        text = ""
        for number, change in enumerate([[]] * well + list(changes)):
            snapshot = copy.deepcopy(healthy) | {"name": f"n{number}"}
            for step in change:
                step(snapshot["facts"])
            text += json.dumps(snapshot, separators=(",", ":")) + "\n"
        return text

    return lines


def gpu(index, **values):
    return [lambda facts: facts["health"]["gpus"][index].update(values)]


def every(change, **values):
    return [step for index in range(4) for step in change(index, **values)]


def port(index, **values):
    return [lambda facts: facts["health"]["ports"][index].update(values)]


def without_ports(*indices):
    return [lambda facts, index=index: facts["health"]["ports"].pop(index) for index in sorted(indices, reverse=True)]


def variable(name, value):
    return [lambda facts: facts["variables"].pop(name) if value is None else facts["variables"].update({name: value})]


ANOTHER_MODEL = [lambda facts: [one.update(name="A100-PCIE-40GB") for one in facts["gpus"]]]
WITHOUT_HEALTH = [lambda facts: facts.pop("health")]

FAULTS = {
    "pcie": (gpu(2, pcie_width=8), "node-link-narrow", "8 of the usual 16 PCIe lanes work on GPU 0000:1c:00.0"),
    "nvlink": (gpu(1, nvlinks=10), "node-link-narrow", "10 of the usual 12 NVLinks are up on GPU 0000:1b:00.0"),
    "no nvlink": (every(gpu, nvlinks=0), "node-link-narrow", "only 0 of the usual 12 NVLinks"),
    "rate": (port(3, rate_gbps=100), "node-link-narrow", "100 of the usual 200 Gb/s at port mlx5_3:1"),
    "port": (port(1, state="DOWN"), "node-port-down", "at port mlx5_1:1, unlike"),
    "adapter": (without_ports(1), "node-port-down", "only 4 of the usual 5 ports"),
    "set": (variable("NCCL_IB_DISABLE", "1"), "node-nccl-differs", ": NCCL_IB_DISABLE"),
    "unset": (variable("NCCL_SOCKET_IFNAME", None), "node-nccl-differs", ": NCCL_SOCKET_IFNAME"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_sick_node_is_found_where_there_is_a_majority(shell, fleet, fault):
    change, cause, words = FAULTS[fault]
    report = shell.json("fleet", input=fleet(2, change))
    assert groups(report) == {"n2": [cause], "n[0-1]": []}
    assert words in report["findings"][0]["summary"]
    assert shell.cuwhy("fleet", input=fleet(2, change)).returncode == 1
    assert shell.json("fleet", "--ignore", cause, input=fleet(2, change)).problems == []
    assert cause not in shell.json("fleet", input=fleet(1, change)).problems
    assert cause not in shell.json("fleet", input=fleet(2, change, change)).problems
    assert cause not in shell.json("fleet", input=fleet(5, change + ANOTHER_MODEL)).problems


@pytest.mark.parametrize(
    "change",
    [
        pytest.param([], id="the spare port is down on all"),
        pytest.param(port(SPARE, state="ACTIVE", rate_gbps=25), id="the spare port is in use"),
        pytest.param(port(SPARE, state="ACTIVE") + port(0, state="DOWN"), id="another port is the spare"),
        pytest.param(without_ports(SPARE), id="no spare port"),
        pytest.param(without_ports(2, 3) + variable("NCCL_IB_HCA", "mlx5_0,mlx5_1"), id="fewer adapters"),
        pytest.param(every(port, rate_gbps=100), id="older adapters"),
        pytest.param(gpu(0, pcie_width=8, widest_pcie=8), id="a narrow slot"),
        pytest.param(gpu(0, nvlinks=18), id="more than the others"),
        pytest.param(gpu(0, pcie_width=None), id="a width that is not known"),
        pytest.param(variable("NCCL_P2P_DISABLE", "0"), id="the default, spelled out"),
        pytest.param(WITHOUT_HEALTH + variable("NCCL_SOCKET_IFNAME", None), id="an earlier cuwhy"),
    ],
)
def test_a_node_that_only_differs_is_no_problem(shell, fleet, change):
    assert shell.json("fleet", input=fleet(5, change)).problems == []


@pytest.mark.parametrize("fault", ["pcie", "port", "adapter", "unset"])
def test_many_nodes_with_one_lack_were_built_so(shell, fleet, fault):
    change, cause, _ = FAULTS[fault]
    assert shell.json("fleet", input=fleet(5, *[change] * 3)).problems == []
    assert shell.json("fleet", input=fleet(10, *[change] * 3)).problems == [cause]


def test_many_nodes_with_lacks_of_their_own_are_sick(shell, fleet):
    report = shell.json("fleet", input=fleet(5, *[gpu(index, pcie_width=4) for index in range(3)]))
    assert groups(report) == {"n[0-4]": []} | {f"n{n}": ["node-link-narrow"] for n in (5, 6, 7)}


def test_a_small_kind_has_its_own_majority(shell, fleet):
    other = ANOTHER_MODEL + every(gpu, pcie_width=8)
    report = shell.json("fleet", input=fleet(6, other, other, other + gpu(0, pcie_width=4)))
    assert groups(report) == {"n8": ["node-link-narrow"], "n[6-7]": [], "n[0-5]": []}
    assert report["findings"][0]["summary"].startswith("only 4 of the usual 8 PCIe lanes")


def test_a_narrow_link_that_all_nodes_have_is_no_problem(shell, fleet):
    narrow = gpu(0, pcie_width=8)
    assert shell.json("fleet", input=fleet(0, narrow)).problems == ["gpu-link-degraded"]
    assert shell.json("fleet", input=fleet(0, narrow, narrow)).problems == []


def test_from_the_driver_to_the_verdict(tmp_path):
    shell = cluster_shell(tmp_path)
    shell.add_driver(*DRIVERS["usual"])
    shell.env["FAKE_HEALTH"] = "pcie=16 nvlinks=12"
    well = dict(shell.env)
    text = ""
    for name, change in {
        "a": {},
        "b": {},
        "narrow": {"FAKE_HEALTH_1b": "pcie=4"},
        "nccl": {"NCCL_P2P_DISABLE": "1"},
        "probe": {"FAKE_FAULT": "cuLaunchKernel:719"},
    }.items():
        shell.env = well | change
        text += shell.cuwhy("snapshot", "--probe", "--name", name).stdout
    assert groups(shell.json("fleet", input=text)) == {
        "a,b": [],
        "narrow": ["node-link-narrow"],
        "nccl": ["node-nccl-differs"],
        "probe": ["kernel-failed"],
    }


def test_cards_may_have_no_bridges(shell, fleet):
    bridged = [ANOTHER_MODEL] * 3
    assert shell.json("fleet", input=fleet(0, *bridged, ANOTHER_MODEL + every(gpu, nvlinks=0))).problems == []
    loose = ANOTHER_MODEL + gpu(0, nvlinks=0) + gpu(1, nvlinks=0)
    assert shell.json("fleet", input=fleet(0, *bridged, loose)).problems == ["node-link-narrow"]


def test_the_fix_gives_the_usual_variables(shell, fleet):
    change = variable("NCCL_SOCKET_IFNAME", "docker0") + variable("NCCL_ALGO", "Tree")
    shown = shell.text("fleet", input=fleet(2, change))
    assert "NCCL_SOCKET_IFNAME docker0 (usual: ib0)" in shown
    assert "export NCCL_SOCKET_IFNAME=ib0 && unset NCCL_ALGO" in shown


def test_what_was_compared_is_shown(shell, fleet):
    assert "PCIe x16 x16 x16 x16 NVLink 12 12 12 12 Ports 4 x 200 Gb/s, mlx5_4:1 DOWN" in shell.text(
        "fleet", input=fleet(2)
    )


def test_only_the_known_variables_of_nccl_are_kept(healthy):
    assert [name for name in healthy["facts"]["variables"] if "NCCL" in name] == ["NCCL_SOCKET_IFNAME"]


def test_a_released_snapshot_stands_among_new_ones(shell, fleet):
    old = (Path(__file__).parents[1] / "samples/snapshot-1.json").read_text()
    report = shell.json("fleet", input=fleet(3) + old)
    assert report["silent"] == []
    assert report.problems == shell.json("check", "--from", "-", input=old).problems
