"""pick with packages that have no GPU code, that it does not know, or that hold each other back."""

import pytest

OLD_DRIVER = ["--gpu", "A100", "--driver", "550.54.14", "--python-version", "3.12", "--arch", "x86_64"]
NEW_DRIVER = ["--gpu", "A100", "--driver", "580.65.06", "--python-version", "3.12", "--arch", "x86_64"]


def commands(shell, *words):
    return shell.json("pick", *words)["commands"]


def test_an_unknown_name_is_installed_with_the_chosen_torch_held(shell):
    first, second = commands(shell, "torch==2.14.1", "transformers>=4", *OLD_DRIVER)
    assert "torch==2.14.1+cu126" in first and "transformers" not in first
    assert second.endswith("install 'transformers>=4' torch==2.14.1")


def test_companions_come_along_only_where_pypis_would_not_fit(shell):
    assert "torchvision==0.29.1+cu126" in commands(shell, "torch==2.14.1", "timm", *OLD_DRIVER)[0]
    assert commands(shell, "torch==2.14.1", "timm", *NEW_DRIVER) == ["python -m pip install torch==2.14.1 timm"]


def test_an_unknown_name_waits_for_what_is_compiled(shell):
    *_, compiling, last = commands(shell, "flash-attn", "diffusers", *NEW_DRIVER)
    assert "--no-build-isolation" in compiling and "diffusers" not in compiling
    assert "diffusers" in last and " torch==" in last


@pytest.mark.parametrize("form", ["requirements", "pyproject", "dockerfile"])
def test_files_have_it_too(shell, form):
    assert (
        "transformers" in shell.text("pick", "torch", "transformers", "--as", form, *OLD_DRIVER).partition("System")[2]
    )


@pytest.mark.parametrize(("typed", "meant"), [("torhc", "torch"), ("torchvison", "torchvision"), ("vlllm", "vllm")])
def test_a_slip_is_pointed_out(shell, typed, meant):
    assert f"Did you mean {meant}?" in shell.refusal("pick", "jax", typed, *NEW_DRIVER)


@pytest.mark.parametrize("name", ["numpy", "torchtext", "tensorly"])
def test_a_neighbour_is_no_slip(shell, name):
    assert commands(shell, "torch", name, *NEW_DRIVER)[-1].endswith(name)


@pytest.mark.parametrize(
    "word",
    ["--pre", "-e.", "./mine", "x@https://example.org/x.whl", "a;b", "requirements.txt", "2.9.0", "cu126", "x --pre"],
)
def test_only_requirements_reach_the_installer(shell, word):
    done = shell.cuwhy("pick", *NEW_DRIVER, "--", "torch", word)
    assert (done.returncode, done.stdout) == (2, "")


def test_it_says_what_a_demand_costs(shell):
    assert (
        "flash-attn holds vllm at 0.19.1, which has its own."
        in shell.text("pick", "vllm", "flash-attn", *NEW_DRIVER).lower()
    )
    assert " holds " not in shell.text("pick", "vllm", "flash-attn", *OLD_DRIVER)
