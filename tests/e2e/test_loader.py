"""`check --program`, and with it the model of the loader, against the real loader."""

import platform
import random
import re
import subprocess
from pathlib import Path

import pytest

from support.linking import program, really_loaded, rpath, runpath, shared
from support.shell import BASE_PYTHON, RTX_3090
from support.standins import fatbin, library, soname_stub
from support.tools import compiled, own_namespace, write

NAMES = [f"lib{letter}.so.1" for letter in "pqrstu"]
FOLDERS = ["one", "two", "three", "deep/four", "bin"]


def real_loader():
    return re.search(rb"/lib\S*?/ld-\S+?\.so\.\d", Path("/bin/sh").read_bytes()).group().decode()


class Layout:
    """Copies of six libraries in five folders, with search paths of every kind."""

    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        self.empty = write(root / "empty.o", compiled("", "c++", "-c"))
        for folder in FOLDERS:
            (root / folder).mkdir(parents=True)
        (root / "link").symlink_to("deep/four")
        for name in NAMES:
            for folder in self.random.sample(FOLDERS, self.random.randint(2, 4)):
                self.add_library(root / folder / name)

    def entry(self):
        folder = self.random.choice([*FOLDERS, "link", "link/..", "nowhere"])
        forms = [f"{self.root}/{folder}", f"{self.root}/{folder}/", f"$ORIGIN/../{folder}", "${ORIGIN}", folder, ""]
        return self.random.choices(forms, [6, 1, 4, 1, 1, 0.3])[0]

    def search_path(self, most):
        return ":".join(self.entry() for _ in range(self.random.randint(1, most)))

    def link(self, path, *options):
        needs = [soname_stub(name) for name in self.random.sample(NAMES, self.random.randint(1, 3))]
        tags = self.random.choice([None, "--enable-new-dtags", "--disable-new-dtags", "--disable-new-dtags"])
        search = [tags, f"-rpath={self.search_path(4) or '.'}"] if tags else []
        subprocess.run(["ld", *options, *search, self.empty, *needs, "-o", path], check=True)

    def add_library(self, path):
        soname = self.random.choices([path.name, self.random.choice(NAMES), None], [10, 1, 1])[0]
        self.link(path, "-shared", *([f"-soname={soname}"] if soname else []))
        if self.random.random() < 0.05:
            content = path.read_bytes()
            path.write_bytes(content[:4] + b"\1" + content[5:])

    def add_program(self):
        self.link(self.root / "bin/main", "-pie", "-e0", f"--dynamic-linker={real_loader()}")
        (self.root / "main").symlink_to("bin/main")
        return self.root / self.random.choice(["main", "bin/main"])

    def variables(self):
        variables = {"LD_LIBRARY_PATH": self.search_path(4)} if self.random.random() < 0.8 else {}
        if self.random.random() < 0.2:
            # It is loaded into cuwhy too, and so may need nothing itself.
            soname = self.random.choice(NAMES)
            write(self.root / "two/libfirst.so", compiled("", "c++", "-shared", "-nostdlib", f"-Wl,-soname,{soname}"))
            variables["LD_PRELOAD"] = self.random.choice(["", f"{self.root}/two/"]) + "libfirst.so"
        return variables


def until_first_miss(paths):
    """The real loader would stop there. Only its tracing goes on, by rules of its own."""
    return paths[: paths.index(None) + 1] if None in paths else paths


@pytest.mark.parametrize("batch", range(10))
def test_it_takes_the_same_files_as_the_real_loader_in_500_layouts(shell, tmp_path, batch):
    plain, whole = shell.env, 0
    for seed in range(batch * 50, batch * 50 + 50):
        layout = Layout(tmp_path / str(seed), seed)
        executable = layout.add_program()
        shell.cwd, shell.env = layout.root, plain | layout.variables()
        real = [path for path in really_loaded(executable, shell.env, shell.cwd) if not path or "ld-" not in path.name]
        listed = shell.json("--program", executable, "--gpu", "3090")["libraries"]
        ours = [Path(item["path"]).resolve() if "path" in item else None for item in listed]
        assert until_first_miss(ours) == until_first_miss(real), seed
        whole += None not in real
    assert 10 <= whole < 50


def check(shell, path, *more):
    return shell.json("--program", path, "--gpu", "3090", *more)


def test_the_systems_own_libraries_are_found_through_the_cache(shell):
    report = check(shell, "/bin/bash")
    assert report.problems == []
    assert {Path(item["path"]).resolve() for item in report["libraries"]} == set(
        really_loaded("/bin/bash", shell.env, shell.cwd)
    )
    assert "shows no use of CUDA" in shell.text("--program", "/bin/bash", "--gpu", "3090")


def test_a_missing_library_comes_with_its_trail_and_a_toolkit_that_has_it_is_the_fix(shell):
    executable = program(shell.home / "app/run", needs=["libcudart.so.9.0"], flags=runpath("$ORIGIN"))
    report = check(shell, executable)
    assert report.problems == ["library-missing"]
    assert [line.get("source") for line in report["findings"][0]["evidence"]][-2:] == ["RUNPATH", "ld.so"]
    assert "CUDA 9.0" in report.fix["summary"]

    write(shell.home / "cuda-9.0/version.txt", "CUDA Version 9.0.176")
    shared(shell.home / "cuda-9.0/lib64/libcudart.so.9.0")
    assert shell.run(executable, check=False).returncode == 127
    shell.follow(check(shell, executable).fix)
    shell.run(executable)
    assert check(shell, executable).problems == []


@pytest.fixture
def sparse(shell):
    """A library that needs a symbol of the libnvJitLink beside it."""
    own = shared(shell.home / "own/libnvJitLink.so.12", defines=["old", "recent"])
    return shared(shell.home / "own/libcusparse.so.12", uses=["recent"], against=own, flags=runpath("$ORIGIN"))


def load(shell, path):
    return shell.run(BASE_PYTHON, "-c", f"import ctypes; ctypes.CDLL({str(path)!r})", check=False)


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_a_copy_without_a_needed_symbol_is_named_and_only_its_entry_is_dropped(shell, sparse, variable):
    old = shared(shell.home / "old one/libnvJitLink.so.12", defines=["old"])
    (shell.home / "old").symlink_to(old.parent)
    keep = shared(shell.home / "keep/libkeep.so")
    entries = [keep.parent, old.parent] if variable == "LD_LIBRARY_PATH" else [keep, shell.home / "old" / old.name]
    shell.env[variable] = ":".join(map(str, entries))
    report = check(shell, sparse)
    assert report.problems == ["library-shadowed"]
    assert "it has no recent" in str(report["findings"][0]["evidence"])
    assert "undefined symbol: recent" in load(shell, sparse).stderr
    shell.follow(report.fix)
    assert shell.env[variable] == str(entries[0])
    assert load(shell, sparse).returncode == 0
    assert check(shell, sparse).problems == []


def test_an_entry_between_semicolons_is_dropped_too(shell, sparse):
    old = shared(shell.home / "old/libnvJitLink.so.12", defines=["old"])
    shell.env["LD_LIBRARY_PATH"] = f"/kept;{old.parent};/also"
    assert "undefined symbol: recent" in load(shell, sparse).stderr
    shell.follow(check(shell, sparse).fix)
    assert shell.env["LD_LIBRARY_PATH"] == "/kept:/also"
    assert load(shell, sparse).returncode == 0


def test_the_token_for_the_systems_lib_folder(shell):
    executable = program(shell.home / "run", needs=["libhelp.so.1"], flags=runpath("$ORIGIN/$LIB"))
    for folder in ("lib", "lib64", f"lib/{platform.machine()}-linux-gnu"):
        shared(shell.home / folder / "libhelp.so.1")
    assert Path(check(shell, executable)["libraries"][0]["path"]) == really_loaded(executable, shell.env, shell.cwd)[0]


@pytest.mark.parametrize(("flags", "problems"), [([], []), (["-Wl,-z,nodefaultlib"], ["library-missing"])])
def test_a_library_can_forbid_the_systems_folders(shell, flags, problems):
    user = shared(shell.home / "libuser.so", needs=["libstdc++.so.6"], flags=flags)
    assert (load(shell, user).returncode != 0) == bool(problems)
    assert check(shell, user).problems == problems


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the levels are those of x86")
@pytest.mark.parametrize(("level", "problems"), [("x86-64-v2", []), ("power10", ["library-missing"])])
def test_a_library_that_is_only_in_a_folder_for_the_processors_level(shell, level, problems):
    user = shared(shell.home / "libuser.so", needs=["libhelp.so.1"], flags=runpath("$ORIGIN"))
    shared(shell.home / "glibc-hwcaps" / level / "libhelp.so.1")
    assert (load(shell, user).returncode != 0) == bool(problems)
    assert check(shell, user).problems == problems


def test_the_cache_gives_one_answer_even_when_that_file_is_gone(shell):
    tree = shell.home / "tree"
    shared(tree / "libuser.so", needs=["libhelp.so.1"], flags=["-nostdlib"])
    copies = [shared(tree / folder / "libhelp.so.1", flags=["-nostdlib"]) for folder in ("one", "two")]
    write(tree / "etc/ld.so.conf", "/one\n/two\n")
    write(tree / "ld.so", Path(real_loader()).read_bytes()).chmod(0o755)
    as_root = own_namespace()
    shell.run(*as_root, "/sbin/ldconfig", "-r", tree)
    for problems in ([], ["library-missing"]):
        listed = shell.run(*as_root, f"--root={tree}", "/ld.so", "--list", "/libuser.so", check=False)
        assert ("/one/libhelp.so.1" in listed.stdout, listed.returncode == 0) == (not problems, not problems)
        assert check(shell, "/libuser.so", "--root", tree).problems == problems
        copies[0].unlink(missing_ok=True)


def test_another_copy_that_works_is_no_error(shell, sparse):
    other = shared(shell.home / "other/libnvJitLink.so.12", defines=["recent", "later"])
    shell.put_on_library_path(other.parent)
    report = check(shell, sparse)
    assert report.problems == []
    assert {"for": sparse.name, "name": other.name, "path": str(other), "via": "LD_LIBRARY_PATH"} in report["libraries"]


def test_a_copy_without_a_needed_version_is_named(shell):
    own = shared(shell.home / "own/libhelp.so.1", defines=["help"])
    user = shared(shell.home / "own/libuser.so", uses=["help"], against=own, flags=runpath("$ORIGIN"))
    shared(shell.home / "old/libhelp.so.1", defines=["help"], soname="libhelp.so.0")
    shell.put_on_library_path(shell.home / "old")
    assert "version `libhelp.so.1' not found" in load(shell, user).stderr
    assert check(shell, user).problems == ["library-shadowed"]


def test_an_rpath_comes_before_a_bad_copy(shell):
    own = shared(shell.home / "own/libnvJitLink.so.12", defines=["recent"])
    user = shared(shell.home / "own/libuser.so", uses=["recent"], against=own, flags=rpath("$ORIGIN"))
    shell.put_on_library_path(shared(shell.home / "old/libnvJitLink.so.12", defines=["old"]).parent)
    assert check(shell, user).problems == []


def test_a_file_that_is_cut_short_ends_the_search(shell, sparse):
    write(shell.home / "bad/libnvJitLink.so.12", "")
    shell.put_on_library_path(shell.home / "bad")
    assert "file too short" in load(shell, sparse).stderr
    assert check(shell, sparse).problems == ["library-shadowed"]


def test_a_loop_of_links_is_unknown_and_not_missing(shell):
    executable = program(shell.home / "run", needs=["libcudart.so.9.0"])
    (shell.home / "loop").symlink_to("loop")
    shell.put_on_library_path(shell.home / "loop")
    report = check(shell, executable)
    assert report.problems == []
    assert not report["confirmed"]
    assert "libraries" in [item["fact"] for item in report["unknown"]]


@pytest.mark.parametrize("size", [0, 30, 60, 500])
def test_a_garbled_cache_is_unknown(shell, size):
    tree = shell.home / "tree"
    program(tree / "app/run", needs=["libcudart.so.9.0"])
    write(tree / "etc/ld.so.cache", Path("/etc/ld.so.cache").read_bytes()[:size])
    report = check(shell, "/app/run", "--root", tree)
    assert report.problems == []
    assert "ld.so.cache" in str(report["unknown"])


def test_under_root_no_link_leads_out_and_a_miss_is_only_a_warning(shell):
    outside = shared(shell.home / "outside/libcudart.so.9.0")
    tree = shell.home / "tree"
    program(tree / "app/run", needs=[outside.name], flags=runpath("$ORIGIN", "$ORIGIN/../../outside"))
    (tree / "app" / outside.name).symlink_to(outside)
    report = check(shell, "/app/run", "--root", tree)
    assert [(f["cause"], f["severity"]) for f in report["findings"]] == [("library-missing", "warning")]
    assert "path" not in report["libraries"][0]


def test_the_gpu_code_of_what_a_program_loads_is_judged(shell):
    write(shell.home / "app/libkernels.so", library(content=fatbin("sm_60 sm_75")))
    executable = program(shell.home / "app/run", needs=["libkernels.so"], flags=runpath("$ORIGIN"))
    assert shell.json("--program", executable, "--gpu", "2080")["confirmed"]
    shell.add_driver("580.65.06", 13000, RTX_3090)
    report = shell.json("--program", executable)
    assert report.problems == ["gpu-newer-than-build"]
    assert "CMAKE_CUDA_ARCHITECTURES=86" in str(report.fix["remarks"])


def test_what_is_no_program_is_refused_by_name(shell):
    assert "there is no file" in shell.refusal("--program", "nothing")
    assert "it is a script" in shell.refusal("--program", write(shell.home / "s", "#!/bin/sh\n"))
    assert "not a Linux program" in shell.refusal("--program", write(shell.home / "t", "text"))
    assert "cut short" in shell.refusal("--program", write(shell.home / "u", Path("/bin/sh").read_bytes()[:300]))
    assert "not an ordinary file" in shell.refusal("--program", shell.home)
    assert "goes with none of" in shell.refusal("--program", "/bin/sh", "--build")
