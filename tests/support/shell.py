"""A user's shell, with a home and a PATH of its own, and with a fake driver when a test asks for one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.tools import CUWHY, NVIDIA, ROOT, UV, compiled, write

GTX_1060 = "NVIDIA GeForce GTX 1060 6GB|6|1|0a|1c03"
RTX_3090 = "NVIDIA GeForce RTX 3090|8|6|2b|2204"
SERIES = f"python{sys.version_info[0]}.{sys.version_info[1]}"
MACHINE_FLAGS = {
    "--python",
    "--env",
    "--root",
    "--program",
    "--timeout",
    "--gpu",
    "--driver",
    "--python-version",
    "--os",
    "--arch",
}
BASE_PYTHON = Path(sys.executable).resolve()


class Report(dict):
    @property
    def problems(self):
        return [finding["cause"] for finding in self["findings"] if finding["severity"] != "note"]

    @property
    def notes(self):
        return [finding["cause"] for finding in self["findings"] if finding["severity"] == "note"]

    @property
    def verdict(self):
        """Without paths, which a snapshot redacts."""
        return [
            (
                finding["cause"],
                finding["severity"],
                finding["certainty"],
                fix.get("install"),
                len(fix.get("commands", [])),
            )
            for finding in self["findings"]
            for fix in [finding.get("fix", {})]
        ]

    @property
    def fix(self):
        return self["findings"][0]["fix"]

    def finding(self, cause):
        return next(finding for finding in self["findings"] if finding["cause"] == cause)

    @property
    def installs(self):
        items = self["picks"] if "picks" in self else self.fix["install"]
        return [f"{i['package']} {i['version']}" + (f"+{i['variant']}" if "variant" in i else "") for i in items]

    def package(self, name):
        return next((p for p in self["facts"].get("packages", []) if p["name"] == name), None)


class Shell:
    def __init__(self, folder):
        self.home = folder / "home"
        self.bin = self.home / "bin"
        self.bin.mkdir(parents=True)
        self.cwd = self.home
        self.env = {"HOME": str(self.home), "PATH": str(self.bin), "LANG": "C.UTF-8"}
        # Some tests set LD_PRELOAD, which a sanitized build would refuse.
        self.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        # No installer may reach beyond the index that a test starts.
        self.env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_RETRIES": "0"}
        self.env |= {"UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_RETRIES": "0", "UV_LINK_MODE": "copy"}
        self.use_pypi("http://127.0.0.1:9/simple")

    def use_pypi(self, url):
        self.env |= {"PIP_INDEX_URL": url, "UV_DEFAULT_INDEX": url}

    def put_on_library_path(self, *folders):
        entries = [*map(str, folders), *filter(None, [self.env.get("LD_LIBRARY_PATH")])]
        self.env["LD_LIBRARY_PATH"] = ":".join(entries)

    def put_on_path(self, folder):
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def add_uv(self):
        (self.bin / "uv").symlink_to(UV)

    def add_driver(self, version, cuda, *gpus, libraries=("libcuda.so.1", "libnvidia-ml.so.1")):
        source = (ROOT / "tests/fakes/driver.cpp").read_text()
        library = compiled(source, "c++", "-std=c++20", "-shared", "-fPIC", f"-I{NVIDIA}/include")
        for name in libraries:
            write(self.home / "driver" / name, library)
        self.env |= {"LD_LIBRARY_PATH": str(self.home / "driver"), "FAKE_GPUS": ";".join(gpus)}
        self.env |= {"FAKE_DRIVER": version, "FAKE_CUDA": str(cuda)}

    def venv(self, name="venv", *options, pip=False, python=BASE_PYTHON):
        """Makes a real venv, and returns its site-packages."""
        self.run(python, "-m", "venv", *options, *([] if pip else ["--without-pip"]), self.home / name)
        return next((self.home / name).glob("lib/python*/site-packages"))

    def use_base_python(self):
        """As `python3`, with its pip free to install into the user site."""
        (self.bin / "python3").symlink_to(BASE_PYTHON)
        self.env["PIP_BREAK_SYSTEM_PACKAGES"] = "1"
        if self.run(BASE_PYTHON, "-c", "import pip", check=False).returncode != 0:
            pytest.skip("needs pip in the base Python")

    def activate(self, name="venv", **options):
        self.put_on_path(self.home / name / "bin")
        return self.venv(name, **options)

    def run(self, *command, check=True, **options):
        options = {"capture_output": True, "timeout": 300, "text": True, "errors": "replace"} | options
        done = subprocess.run(command, env=self.env, cwd=self.cwd, **options)
        assert not check or done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        return done

    def paste(self, script, check=True):
        """Runs lines as a user would, with the system's programs last on PATH."""
        return self.run("/bin/bash", "-ec", f'PATH="$PATH:/usr/bin:/bin"\n{script}', check=check)

    def follow(self, fix):
        """Runs a fix's commands, and keeps the variables that they set."""
        listing = self.paste("\n".join([*(f"{line} >&2" for line in fix["commands"]), "/usr/bin/env -0"])).stdout
        path = self.env["PATH"]
        self.env = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
        self.env["PATH"] = self.env["PATH"].removesuffix(":/usr/bin:/bin") or path

    def cuwhy(self, *arguments, **options):
        done = self.run(CUWHY, *arguments, check=False, **options)
        assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
        return done

    def text(self, *arguments, **options):
        """The report on one line, so that a test need not know where it wraps."""
        return " ".join(self.cuwhy(*arguments, **options).stdout.split())

    def json(self, *arguments, **options):
        done = self.cuwhy(*arguments, "--json", **options)
        assert done.returncode in (0, 1), done.stderr
        report = Report(json.loads(done.stdout))
        has_error = any(finding["severity"] == "error" for finding in report["findings"])
        assert done.returncode == int(has_error or report.get("picks") == [])
        if "confirmed" in report and "--from" not in arguments:
            self.replay(report, [str(word) for word in arguments if word != "check"], done.stdout)
        return report

    def replay(self, report, arguments, output):
        """Every machine that a test checks must get the same verdict from its snapshot."""
        of_machine, of_report = [], []
        for word in arguments:
            if word.startswith("-"):
                taker = of_machine if word.partition("=")[0] in MACHINE_FLAGS else of_report
                if word == "--catalog":
                    of_machine += arguments[arguments.index(word) :][:2]
            taker.append(word)
        # A driver that hangs would be waited for again, and only `check` examines a program.
        is_slow = "--timeout" in arguments or "--program" in arguments
        snapshot = output if is_slow else self.cuwhy("snapshot", *of_machine).stdout
        again = self.json("--from", "-", *of_report, input=snapshot)
        assert (again.verdict, again["confirmed"]) == (report.verdict, report["confirmed"])

    def refusal(self, *arguments, **options):
        done = self.cuwhy(*arguments, **options)
        assert (done.returncode, done.stdout) == (2, ""), done
        assert "bug in cuwhy" not in done.stderr
        return done.stderr
