"""What `lint` says that a project installs, beside what real pip and uv take from an index on loopback."""

import re
import sys

import pytest

from support.index import serve
from support.standins import Package
from support.tools import write

# A part of the real indexes, as the catalog has them. PyPI's files have no tag.
PYPI = {"2.7.1": "cu126", "2.9.0": "cu128"}
TAGGED = {"cu118": ["2.7.1"], "cu126": ["2.7.1", "2.9.0"], "cu130": ["2.9.0"]}
ANY = "torch<=2.9.0"
FAILS = None


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("index")) as index:
        index.publish("simple", *(Package("torch", version) for version in PYPI), Package("torch", "2.9.0rc1"))
        for tag, versions in TAGGED.items():
            builds = [Package("torch", f"{version}+{tag}") for version in versions]
            index.publish(f"whl/{tag}", *builds)
            links = "".join(f'<a href="torch/{build.stem}-py3-none-any.whl">a</a>' for build in builds)
            write(index.folder / f"whl/{tag}/torch_stable.html", links)
        index.publish("whl/cu126", Package("torchvision", "0.24.0+cu126", requires=("torch==2.9.0",)))
        yield index


@pytest.fixture
def project(shell, index):
    """Writes files, in which {pypi} and {cu126} stand for the indexes. The default index is set below all else."""
    addresses = {tag: f"{index.url}/whl/{tag}" for tag in TAGGED} | {"pypi": f"{index.url}/simple"}
    del shell.env["PIP_INDEX_URL"], shell.env["UV_DEFAULT_INDEX"]
    shell.env["PIP_CONFIG_FILE"] = str(write(shell.home / "pip.conf", f"[global]\nindex-url = {addresses['pypi']}"))
    write(shell.home / ".config/uv/uv.toml", f'[[index]]\nurl = "{addresses["pypi"]}"\ndefault = true')
    shell.env |= {"CUWHY_TORCH_INDEX": f"{index.url}/whl", "CUWHY_PYPI_INDEX": addresses["pypi"]}
    shell.env["UV_PYTHON"] = sys.executable
    shell.add_uv()
    write(shell.bin / "pip", f'#!/bin/sh\nexec {sys.executable} -m pip "$@"\n').chmod(0o755)
    shell.cwd = shell.home / "app"

    def add(name, text):
        return write(shell.cwd / name, re.sub(r"\{(\w+)\}", lambda name: addresses[name[1]], text))

    return add


def build_of(version):
    return version if "+" in version else f"{version}+{PYPI[version]}"


def predicted(shell, name):
    report = shell.json("lint", name, "--arch", "x86_64")
    assert report["unknown"] == []
    return FAILS if report.problems else report["supports"][0]["version"]


def installed_by(shell, line):
    done = shell.paste(f"{line} --target target", check=False)
    if done.returncode != 0:
        assert re.search("No matching distribution|No solution found|ResolutionImpossible", done.stderr), done.stderr
        return FAILS
    return build_of(next(shell.cwd.glob("target/torch-*.dist-info")).stem.removeprefix("torch-"))


PIP, UV, EXTRA = "pip install -r r.txt", "uv pip install -r r.txt", "--extra-index-url"
COMMANDS = {
    "pip: a tag before none": (f"{PIP} {EXTRA} {{cu126}}", "torch==2.9.0", "2.9.0+cu126"),
    "pip: the newest of all indexes": (f"{PIP} {EXTRA} {{cu118}}", ANY, "2.9.0+cu128"),
    "pip: the tag that sorts last": (f"{PIP} {EXTRA} {{cu126}} {EXTRA} {{cu130}}", ANY, "2.9.0+cu130"),
    "pip: an index in PyPI's place": (f"{PIP} -i {{cu118}}", ANY, "2.7.1+cu118"),
    "pip: a mirror of PyPI": (f"{PIP} -i {{pypi}}", ANY, "2.9.0+cu128"),
    "pip: a tag is not on PyPI": (PIP, "torch==2.9.0+cu128", FAILS),
    "pip: === takes no tag": (f"{PIP} {EXTRA} {{cu126}}", "torch===2.9.0", "2.9.0+cu128"),
    "pip: a constraint's tag": (f"{PIP} -c c.txt {EXTRA} {{cu126}} {EXTRA} {{cu130}}", ANY, "2.9.0+cu126"),
    "pip: a release before its candidates": (f"{PIP} --pre", ANY, "2.9.0+cu128"),
    "pip: a variable": (f"PIP_EXTRA_INDEX_URL={{cu126}} {PIP} {EXTRA} {{cu118}}", ANY, "2.9.0+cu126"),
    "pip: not uv's variable": (f"UV_INDEX={{cu126}} {PIP}", ANY, "2.9.0+cu128"),
    "pip: the file's index wins": (f"{PIP} -i {{cu126}}", f"-i {{cu118}}\n{ANY}", "2.7.1+cu118"),
    "uv: an extra index before PyPI": (f"{UV} {EXTRA} {{cu118}}", ANY, "2.7.1+cu118"),
    "uv: no second index for a version": (f"{UV} {EXTRA} {{cu118}}", "torch==2.9.0", FAILS),
    "uv: the first of two": (f"{UV} {EXTRA} {{cu118}} {EXTRA} {{cu126}}", ANY, "2.7.1+cu118"),
    "uv: a tag on the second": (f"{UV} {EXTRA} {{cu118}} {EXTRA} {{cu126}}", "torch==2.9.0+cu126", FAILS),
    "uv: PyPI as the extra index": (f"{UV} -i {{cu126}} {EXTRA} {{pypi}}", ANY, "2.9.0+cu128"),
    "uv: a tag behind PyPI": (f"{UV} -i {{cu126}} {EXTRA} {{pypi}}", "torch==2.9.0+cu126", FAILS),
    "uv: a named index": (f"{UV} --index t={{cu118}}", ANY, "2.7.1+cu118"),
    "uv: links beside PyPI": (f"{UV} -f {{cu118}}/torch_stable.html", ANY, "2.9.0+cu128"),
    "uv: links beside an index": (f"{UV} -f {{cu130}}/torch_stable.html --index {{cu118}}", ANY, "2.9.0+cu130"),
    "uv: the best match": (f"{UV} --index {{cu118}} --index-strategy unsafe-best-match", ANY, "2.9.0+cu128"),
    "uv: not pip's variable": (f"PIP_EXTRA_INDEX_URL={{cu126}} {UV}", ANY, "2.9.0+cu128"),
    "pip: a file's index drops the command's extra": (f"{PIP} {EXTRA} {{cu126}}", f"-i {{pypi}}\n{ANY}", "2.9.0+cu128"),
    "pip: and an earlier line's": (PIP, f"{EXTRA} {{cu126}}\n-i {{pypi}}\ntorch==2.9.0+cu126", FAILS),
    "pip: but not a later line's": (PIP, f"-i {{pypi}}\n{EXTRA} {{cu126}}\ntorch==2.9.0+cu126", "2.9.0+cu126"),
    "pip: nor its own line's": (PIP, f"{EXTRA} {{cu126}} -i {{pypi}}\ntorch==2.9.0+cu126", "2.9.0+cu126"),
    "pip: nor links": (f"{PIP} -f {{cu126}}/torch_stable.html", f"-i {{pypi}}\n{ANY}", "2.9.0+cu126"),
    "pip: short options together": ("pip install -qUr r.txt", ANY, "2.9.0+cu128"),
    "uv: a file's index drops nothing": (UV, f"{EXTRA} {{cu126}}\n-i {{pypi}}\n{ANY}", "2.9.0+cu126"),
    "uv: the command's index wins": ("uv pip install -i {cu126} -r r.txt", f"-i {{cu118}}\n{ANY}", "2.9.0+cu126"),
    "uv: the command's extra first": (f"{UV} {EXTRA} {{cu118}}", f"{EXTRA} {{cu126}}\n{ANY}", "2.7.1+cu118"),
    "uv: a variable's index before a file's": (f"UV_INDEX_URL={{cu118}} {UV}", f"-i {{cu126}}\n{ANY}", "2.7.1+cu118"),
    "uv: --index first": (f"{UV} {EXTRA} {{cu126}} --index {{cu118}}", ANY, "2.7.1+cu118"),
    "uv: its variable too": (f"UV_INDEX={{cu118}} {UV} {EXTRA} {{cu126}}", ANY, "2.7.1+cu118"),
    "uv: a flag replaces its variable": (f"UV_INDEX={{cu118}} {UV} --index {{cu126}}", ANY, "2.9.0+cu126"),
    "uv: --default-index over -i": (f"UV_DEFAULT_INDEX={{cu118}} {UV} -i {{cu126}}", ANY, "2.7.1+cu118"),
    "uv: a variable's strategy": (f"UV_INDEX_STRATEGY=unsafe-best-match {UV} --index {{cu118}}", ANY, "2.9.0+cu128"),
    "uv: the first match": (f"{UV} --index {{cu118}} --index-strategy unsafe-first-match", ANY, "2.7.1+cu118"),
    "uv: the next match": (
        f"{UV} --index {{cu118}} --index-strategy unsafe-first-match",
        "torch==2.9.0",
        "2.9.0+cu128",
    ),
}


@pytest.mark.parametrize(("command", "requirements", "build"), COMMANDS.values(), ids=COMMANDS)
def test_a_command(shell, project, command, requirements, build):
    project("r.txt", requirements)
    project("c.txt", "torch==2.9.0+cu126")
    line = project("Dockerfile", f"FROM ubuntu\nCOPY . .\nRUN {command}").read_text().partition("RUN ")[2]
    assert installed_by(shell, line) == build
    assert predicted(shell, "Dockerfile") == build


def table(tag, *settings):
    return "\n".join(["[[tool.uv.index]]", f'name = "{tag}"', f'url = "{{{tag}}}"', *settings, ""])


EXPLICIT = "explicit = true"
PROJECTS = {
    "an index": (ANY, table("cu118"), "2.7.1+cu118"),
    "the first of two": (ANY, table("cu118") + table("cu126"), "2.7.1+cu118"),
    "the default comes last": (ANY, table("cu126", "default = true") + table("cu118"), "2.7.1+cu118"),
    "an explicit index alone": (ANY, table("cu118", EXPLICIT), "2.9.0+cu128"),
    "a source": (
        ANY,
        '[tool.uv.sources]\ntorch.index = "cu118"\n' + table("cu126") + table("cu118", EXPLICIT),
        "2.7.1+cu118",
    ),
    "a source is not handed on": (
        "torchvision==0.24.0",
        '[tool.uv.sources]\ntorchvision.index = "cu126"\n' + table("cu126", EXPLICIT),
        "2.9.0+cu128",
    ),
    "a table before the older key": (ANY, '[tool.uv]\nextra-index-url = ["{cu126}"]\n' + table("cu118"), "2.7.1+cu118"),
    "the first match": (ANY, '[tool.uv]\nindex-strategy = "unsafe-first-match"\n' + table("cu118"), "2.7.1+cu118"),
}


@pytest.mark.parametrize(("requirement", "settings", "build"), PROJECTS.values(), ids=PROJECTS)
def test_a_uv_project(shell, project, requirement, settings, build):
    project("pyproject.toml", f'[project]\nname = "app"\nversion = "1"\ndependencies = ["{requirement}"]\n{settings}')
    shell.run("uv", "lock")
    locked = re.search(r'name = "torch"\nversion = "(.*)"', (shell.cwd / "uv.lock").read_text())
    assert build_of(locked[1]) == build
    assert predicted(shell, "pyproject.toml") == build
