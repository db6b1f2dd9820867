"""Versions, ranges and markers mean what they mean to PyPI's packaging, which is what pip uses."""

import random
import subprocess

import pytest
from packaging.markers import Marker, UndefinedComparison
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from support.tools import CUWHY, write

ASK = CUWHY.parent / "tests/ask_versions"
CASES = 10_000
SIGNS = ("==", "!=", "<", "<=", ">", ">=", "~=", "===")
SYSTEMS = {
    ("linux", "x86_64"): ("linux", "Linux", "posix", "x86_64"),
    ("linux", "aarch64"): ("linux", "Linux", "posix", "aarch64"),
    ("windows", "x86_64"): ("win32", "Windows", "nt", "AMD64"),
}
PYTHONS = ("3", "3.9", "3.10", "3.10.0", "3.10.4", "3.10.12", "3.13.0rc1", "3.10.*", "3.9 3.10", "3.9.1,3.10.4", "x")
COMPARED_WITH = {
    "python_version": PYTHONS,
    "python_full_version": PYTHONS,
    "implementation_version": PYTHONS,
    "sys_platform": ("linux", "win32", "win", "darwin", "linux2", "linux win32", ""),
    "platform_system": ("Linux", "Windows", "linux"),
    "os.name": ("nt", "posix"),
    "platform_machine": ("x86_64", "AMD64", "aarch64", "x86_64 AMD64", "64"),
    "platform_python_implementation": ("CPython", "PyPy"),
    "implementation_name": ("cpython", "pypy"),
    "extra": ("and-cuda", "And_CUDA", "cuda", ""),
}


def answers(questions):
    if not ASK.exists():
        pytest.skip("needs a build with the unit tests")
    lines = "".join("\t".join(question) + "\n" for question in questions)
    return subprocess.run([ASK], input=lines, capture_output=True, text=True, check=True).stdout.splitlines()


def assert_agrees(expected):
    assert len(expected) > CASES / 2
    found = dict(zip(expected, answers(expected), strict=True))
    wrong = [(question, found[question], right) for question, right in expected.items() if found[question] != right]
    assert wrong[:10] == []


def release(chance, least=1):
    """Of few numbers, so that two are often alike."""
    numbers = chance.choices(["0", "1", "01", "10"], [8, 8, 1, 1], k=max(least, chance.choice([1, 1, 1, 2, 2, 3, 5])))
    return chance.choices(["", "0!", "1!"], [18, 1, 1])[0] + ".".join(numbers)


def public(chance, least=1):
    def maybe(labels):
        before, after = chance.choices(["", ".", "-", "_"], [5, 3, 1, 1], k=2)
        number = chance.choice(["", "0", "1", "1", "2", "20260101123456"])
        return before + chance.choice(labels.split()) + after + number if chance.random() < 0.3 else ""

    post = "-1" if chance.random() < 0.05 else maybe("post post rev r")
    return release(chance, least) + maybe("a alpha b beta c rc RC pre preview") + post + maybe("dev DEV")


def version(chance):
    return public(chance) + chance.choice(["", "", "", "", "+cu126", "+CU126", "+cu126.1", "+cu126-01", "+9", "+10"])


def condition(chance):
    sign = chance.choice(SIGNS)
    if sign in ("==", "!=") and chance.random() < 0.3:
        return f"{sign}{release(chance)}.*"
    if sign == "===":
        return sign + str(Version(version(chance)))
    gap = chance.choice(["", "", " "])
    return sign + gap + (version(chance) if sign in ("==", "!=") else public(chance, 2 if sign == "~=" else 1))


def test_versions_sort_alike():
    chance, expected = random.Random(440), {}
    for _ in range(CASES):
        one, other = chance.choice(["", "", "v"]) + version(chance), version(chance)
        first, second = Version(one), Version(other)
        expected["order", one, other] = f"{first < second} {first == second} {first.is_prerelease}"
    assert_agrees(expected)


def test_the_same_texts_are_versions():
    chance, expected = random.Random(441), {}
    for _ in range(CASES):
        text = "1" + "".join(chance.choices(["1", "0", ".", "-", "_", "!", "a", "rc", "r", "post", "dev", "x"], k=4))
        try:
            expected["order", text, text] = f"False True {Version(text).is_prerelease}"
        except InvalidVersion:
            expected["order", text, text] = "None"
    assert_agrees(expected)


def test_ranges_admit_alike():
    chance, expected = random.Random(442), {}
    for _ in range(3 * CASES):
        text = ",".join(condition(chance) for _ in range(chance.choice([1, 1, 1, 2])))
        conditions, candidate = SpecifierSet(text), Version(version(chance))
        admitted = conditions.contains(candidate, prereleases=True)
        expected["range", text, str(candidate)] = f"{admitted} {bool(conditions.prereleases)}"
    assert_agrees(expected)


def comparison(chance):
    name = chance.choice([*COMPARED_WITH, "python_full_version"])
    quote = chance.choice("'\"")
    sides = [name, quote + chance.choice(COMPARED_WITH[name]) + quote]
    sign = chance.choice([*SIGNS, "==", " in ", " not in "])
    return chance.choice([sign, f" {sign} "]).join(sides if chance.random() < 0.8 else reversed(sides))


def marker(chance, depth=2):
    if depth == 0 or chance.random() < 0.5:
        return comparison(chance)
    text = chance.choice([" and ", " or "]).join(marker(chance, depth - 1) for _ in range(2))
    return chance.choice([text, f"({text})"])


def evaluated(text, system, python, extra):
    machine = dict(
        zip(("sys_platform", "platform_system", "os_name", "platform_machine"), SYSTEMS[system], strict=True)
    )
    machine |= dict(implementation_name="cpython", platform_python_implementation="CPython", extra=extra)
    machine |= dict(python_version=python.rpartition(".")[0], python_full_version=python, implementation_version=python)
    try:
        return Marker(text).evaluate(machine)
    except UndefinedComparison:
        return None


def test_markers_hold_alike():
    chance, expected = random.Random(508), {}
    for _ in range(CASES):
        text, system = marker(chance), chance.choice(list(SYSTEMS))
        python = chance.choice(["3.9.1", "3.10.0", "3.10.4", "3.10.12", "3.13.0rc1", "3.13.2"])
        extra = chance.choice(["", "and-cuda"])
        if (truth := evaluated(text, system, python, extra)) is not None:
            expected["marker", text, *system, python, extra] = str(truth)
    assert_agrees(expected)


def test_a_python_without_its_patch_decides_only_what_holds_for_every_patch():
    system, expected = ("linux", "x86_64"), {}
    for sign in SIGNS[:6]:
        for text in (f"python_full_version {sign} '{other}'" for other in PYTHONS[:8]):
            truths = {evaluated(text, system, f"3.10.{patch}", "") for patch in range(20)}
            expected["marker", text, *system, "3.10", ""] = str(truths.pop() if len(truths) == 1 else None)
    assert dict(zip(expected, answers(expected), strict=True)) == expected
    assert set(expected.values()) == {"True", "False", "None"}


@pytest.mark.parametrize(("python", "problems"), [("3.11.3", []), ("3.11.4", ["gpu-newer-than-build"])])
def test_lint_knows_the_patch_of_a_pinned_python(shell, python, problems):
    write(shell.home / ".python-version", python)
    file = write(shell.home / "requirements.txt", "torch==2.4.0; python_full_version >= '3.11.4'")
    assert shell.json("lint", file, "--gpu", "5090").problems == problems


@pytest.mark.parametrize(
    ("wanted", "picked"),
    [("<=0.0.29.post1", "0.0.29.post1"), ("<0.0.29.post3", "0.0.29.post2"), ("<=0.0.29", "0.0.29")],
)
def test_pick_tells_post_releases_apart(shell, wanted, picked):
    machine = ("--gpu", "4090", "--driver", "570", "--os", "linux", "--python-version", "3.11")
    assert f"xformers=={picked}" in shell.cuwhy("pick", f"xformers{wanted}", *machine).stdout.split()


@pytest.mark.parametrize(("wanted", "picked"), [("", "1.0.0"), (">=1.0rc1", "1.1rc1"), (">1.0", "1.1rc1")])
def test_pick_takes_a_pre_release_only_when_asked_or_when_nothing_else_fits(shell, wanted, picked):
    rows = [f"fast-ops\t{version}\tlinux-x86_64\t12\t7.0\n" for version in ("1.0.0", "1.1rc1")]
    table = write(shell.home / "site/builds.tsv", "package\tversion\tplatform\tcuda\tmin_cc\n" + "".join(rows))
    machine = ("--gpu", "4090", "--driver", "570", "--os", "linux", "--catalog", table.parent)
    report = shell.cuwhy("pick", f"fast-ops{wanted}", *machine).stdout
    assert f"fast-ops=={picked}" in report.split() and "Why not" not in report
