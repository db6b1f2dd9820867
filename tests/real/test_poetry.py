"""The printed commands, run by the real Poetry against an index on loopback."""

from support import real, standins
from support.index import serve
from support.shell import BASE_PYTHON
from support.tools import write

PASCAL = ["--gpu", "GTX 1060", "--driver", "581.57"]
PROJECT = """
[project]
name = "demo"
version = "1"
requires-python = ">=3.10"

[tool.poetry]
package-mode = false

[[tool.poetry.source]]
name = "first"
url = "{url}/whl/cu130"
"""


def test_the_fix_survives_the_next_sync(shell, tmp_path):
    (shell.bin / "poetry").symlink_to(real.environment("poetry") / "bin/poetry")
    (shell.bin / "python").symlink_to(BASE_PYTHON)
    shell.env |= {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "POETRY_KEYRING_ENABLED": "false"}
    with serve(tmp_path / "index") as index:
        index.publish("whl/cu126", standins.torch("2.9.0+cu126", standins.CU126))
        index.publish("whl/cu130", standins.torch("2.9.0+cu130", standins.CU130))
        shell.env["CUWHY_TORCH_INDEX"] = f"{index.url}/whl"
        write(shell.home / "demo/pyproject.toml", PROJECT.format(url=index.url))
        shell.paste("poetry --directory demo add torch==2.9.0")

        report = shell.json("--env", "demo/.venv", *PASCAL)
        assert report.problems == ["gpu-older-than-build"]
        shell.paste("\n".join(report.fix["commands"]))
        shell.paste("poetry --directory demo sync")
    report = shell.json("--env", "demo/.venv", *PASCAL)
    assert (report.problems, report.package("torch")["variant"]) == ([], "cu126")
