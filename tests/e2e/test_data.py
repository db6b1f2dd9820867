"""The tables of data/ hold together."""

import csv
import itertools
import re

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from support.tools import ROOT


def table(name):
    with open(ROOT / f"data/{name}.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def column(name, key):
    return {row[key] for row in table(name)}


KEYS = {
    "gpus": lambda row: (row["pci_device_id"] == "-", row["pci_device_id"], row["name"]),
    "architectures": lambda row: numbers(row["compute_capability"]),
    "cuda-releases": lambda row: numbers(row["cuda"]),
    "driver-branches": lambda row: int(row["branch"]),
    "cudnn": lambda row: (numbers(row["first_version"]), int(row["cuda_major"])),
    "pytorch-builds": lambda row: (numbers(row["version"]), numbers(row["variant"]), row["variant"], row["platform"]),
    "framework-builds": lambda row: (
        row["framework"],
        numbers(row["first_version"]),
        numbers(row["cuda"]),
        row["package"],
    ),
    "pytorch-companions": lambda row: (numbers(row["torch"]), row["variant"]),
    "addon-builds": lambda row: (row["package"], Version(row["version"]), row["platform"], numbers(row["cuda"])),
}
PLATFORMS = {"linux-x86_64", "linux-aarch64", "windows-x86_64"}


@pytest.mark.parametrize("name", KEYS)
def test_rows_are_sorted_whole_and_sourced(name):
    rows = table(name)
    keys = [KEYS[name](row) for row in rows]
    assert [pair for pair in itertools.pairwise(keys) if pair[0] >= pair[1]] == []
    sources = column("sources", "key")
    for row in rows:
        assert None not in row and all(row.values()), row
        assert set(row["source"].split(",")) <= sources, row
        doubts = set(row.get("unconfirmed_columns", "-").split(",")) - {"-"}
        assert doubts <= {*row, "so_*"}, row
        assert not doubts or "unconfirmed" in row["source"], row


def test_cross_references():
    capabilities, releases = column("architectures", "compute_capability"), column("cuda-releases", "cuda")
    assert column("gpus", "compute_capability") <= capabilities
    assert column("cuda-releases", "driver_branch") <= column("driver-branches", "branch")
    assert column("pytorch-builds", "version") == column("pytorch-companions", "torch")
    for row in table("pytorch-builds"):
        for number in numbers(row["cubins"] + row["ptx"]):
            assert f"{number // 10}.{number % 10}" in capabilities, row
        for number in numbers(row["variant"]):
            assert f"{number // 10}.{number % 10}" in releases, row


def test_the_probe_has_steps_for_every_framework():
    functions = re.findall(r"^def (\w+)_steps\(", (ROOT / "src/act/probe/framework.py").read_text(), re.M)
    assert set(functions) == column("framework-builds", "framework") | {"torch"}


def test_a_pci_id_has_one_capability():
    pairs = {(row["pci_device_id"], row["compute_capability"]) for row in table("gpus") if row["pci_device_id"] != "-"}
    assert len(pairs) == len(dict(pairs))


def test_a_frameworks_releases_are_within_their_row_and_in_no_other():
    seen = set()
    for row in table("framework-builds"):
        assert row["numpy_limit"] in ("-", "numpy<2"), row
        if row["releases"] == "-":
            continue
        assert set(row["platforms"].split(",")) <= PLATFORMS and row["python"] != "?", row
        first, last = numbers(row["first_version"]), numbers(row["last_version"])
        for release in row["releases"].split(","):
            assert first <= numbers(release) and numbers(release)[: len(last)] <= last, row
            key = (row["package"], release, row["extra"] if row["framework"] == "jax" else "")
            assert key not in seen, row
            seen.add(key)


def test_an_addon_names_a_known_cuda_gpu_and_torch():
    releases, capabilities = column("cuda-releases", "cuda"), column("architectures", "compute_capability")
    for row in table("addon-builds"):
        assert row["platform"] in PLATFORMS and row["where"] in ("pypi", "source", "feed"), row
        assert row["cuda"] in releases or f"{row['cuda']}.0" in releases, row
        assert row["min_cc"] in capabilities, row
        assert row["torch"] == "-" or any(SpecifierSet(row["torch"]).filter(column("pytorch-builds", "version"))), row
