"""A site adds a package with its builds, and cuwhy is not rebuilt."""

from pathlib import Path

import pytest

from support.shell import Shell
from support.tools import write

PACKAGE = 'product = "LabSim"\nremark = "Set LABSIM_HOME first."\n'
BUILDS = """\
package\tversion\tplatform\tpython\tcuda\tmin_cc\textra\trequires
labsim\t1.4.0\tlinux-x86_64\t3.9-3.12\t12\t6.0\tgpu\tnumpy<2
labsim\t2.0.0\tlinux-x86_64\t3.10-3.13\t13\t7.5\tgpu\t-
"""
CAUSE = """\
id = "labsim-without-gpu"
stage = "code"
title = "LabSim has no GPU support"
meaning = "Its plain install has none."
signs = "It says so."
cure = "Install its GPU build."
shown_by = { labsim-cpu = 96 }

[[case]]
summary = "this LabSim has no GPU support"
fix = { summary = "install its GPU build", install = ["labsim"] }

[[wording]]
symptom = "labsim-cpu"
printed_by = "labsim"
pattern = "labsim: no device backend"
example = "labsim: no device backend"
source = "made up"
"""
MACHINE = ["--driver", "580.65.06", "--python-version", "3.12", "--os", "linux", "--arch", "x86_64"]


def site(shell: Shell, package: str = PACKAGE, builds: str = BUILDS) -> list[str | Path]:
    write(shell.home / "site/packages/labsim.toml", package)
    return ["--catalog", write(shell.home / "site/builds.tsv", builds).parent]


@pytest.mark.parametrize(
    ("gpu", "install"), [("T4", "'labsim[gpu]==2.0.0'"), ("GTX 1060", "'labsim[gpu]==1.4.0' 'numpy<2'")]
)
def test_pick_takes_a_sites_package(shell: Shell, gpu: str, install: str) -> None:
    flags = [*site(shell), "--gpu", gpu, *MACHINE]
    assert shell.json("pick", "labsim", *flags)["commands"] == [f"python -m pip install {install}"]
    text = shell.text("pick", "labsim", *flags)
    assert "LabSim" in text and "Set LABSIM_HOME first." in text


def test_it_is_matched_with_a_torch(shell: Shell) -> None:
    builds = "package\tversion\tplatform\tcuda\trequires\nlabsim\t1.0.0\tlinux-x86_64\t12\ttorch>=2.4,<2.7\n"
    report = shell.json("pick", "labsim", *site(shell, builds=builds), "--gpu", "T4", *MACHINE)
    assert report["commands"] == ["python -m pip install torch==2.6.0 labsim==1.0.0"]


def test_a_file_changes_only_the_keys_that_it_has(shell: Shell) -> None:
    folder = write(shell.home / "site/packages/jax.toml", 'remark = "Ask the lab first."\n').parent.parent
    text = shell.text("pick", "torch==2.9.0", "jax", "--catalog", folder, "--gpu", "T4", *MACHINE)
    assert "Ask the lab first." in text and "JAX" in text and "jax[cuda12]" in text


@pytest.mark.parametrize(
    ("package", "builds", "complaint"),
    [
        ('\ncommand = "rm"\n', BUILDS, 'there is no key "command"'),
        ('index = "--pre"\n', BUILDS, '"--pre" is not a valid value for the key "index"'),
        ('build_requires = ["-r x"]\n', BUILDS, '"-r x" is not a valid value'),
        ('remark = "{x}"\n', BUILDS, 'not a valid value for the key "remark"'),
        (PACKAGE, BUILDS.replace("numpy<2", "--index-url=x"), 'line 2: "--index-url=x" is not a valid value'),
        (PACKAGE, BUILDS.replace("linux-", "linus-"), 'not a valid value for the column "platform"'),
        (PACKAGE, BUILDS.replace("extra", "where").replace("gpu", "index"), 'for the column "where"'),
    ],
)
def test_a_mistake_is_refused_with_its_place(shell: Shell, package: str, builds: str, complaint: str) -> None:
    refusal = " ".join(shell.refusal("pick", "torch", *site(shell, package, builds)).split())
    assert complaint in refusal and ("labsim.toml" in refusal or "builds.tsv" in refusal)


def test_a_sites_cause_gets_the_install_that_pick_gives(shell: Shell) -> None:
    write(shell.home / "site/causes/labsim-without-gpu.toml", CAUSE)
    flags = [*site(shell), "--gpu", "GTX 1060", *MACHINE]
    report = shell.json("explain", *flags, input="labsim: no device backend")
    assert report.fix["commands"] == ["python -m pip install 'labsim[gpu]==1.4.0' 'numpy<2'"]


@pytest.mark.parametrize("command", ["python -m pip install lab", "sudo pip install lab"])
def test_a_sites_driver_steps_cannot_install_a_python_package(shell: Shell, command: str) -> None:
    steps = f'[[case]]\nfix = {{ summary = "do it", commands = ["{command}"] }}\n'
    folder = write(shell.home / "site/cases/driver-on-arch.toml", steps).parent.parent
    assert "name the packages under" in " ".join(shell.refusal("--catalog", folder).split())
