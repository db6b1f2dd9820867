"""The extension, installed from its wheel, in real Jupyter kernels."""

import contextlib
import json

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from test_packages import old_build, wheel  # noqa: F401

from support import real
from support.shell import GTX_1060, RTX_3090
from support.tools import write

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@contextlib.contextmanager
def kernel(shell, python):
    """Gives a function that runs a cell, and returns what appears under it."""
    argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    write(shell.home / "kernels/mine/kernel.json", json.dumps({"argv": argv, "display_name": "mine"}))
    specs = KernelSpecManager(kernel_dirs=[str(shell.home / "kernels")])
    manager = KernelManager(kernel_name="mine", kernel_spec_manager=specs)
    manager.start_kernel(env=shell.env, cwd=shell.home)
    client = manager.client()

    def run(cell):
        messages = []
        client.execute_interactive(cell, output_hook=messages.append, stop_on_error=False, timeout=60)
        return [(m["msg_type"], m["content"]) for m in messages if m["msg_type"] not in ("status", "execute_input")]

    try:
        client.start_channels()
        client.wait_for_ready(60)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def explanation(outputs):
    assert [kind for kind, _ in outputs] == ["error", "display_data"]
    shown = outputs[1][1]["data"]
    assert shown["text/html"].startswith("<pre")
    return " ".join(shown["text/plain"].split())


def asks_for_restart(text):
    return "restart the notebook's kernel" in text.lower()


# 3.6 has IPython 7, as Colab does.
@pytest.mark.parametrize("series", ["3.6", "3.13"])
def test_kernel(shell, wheel, series):  # noqa: F811
    python = old_build(shell, "venv", python=real.python(series))
    real.uv_pip(python.parents[1], "install", "ipykernel", wheel)
    shell.activate("server")
    shell.add_driver("515.65.01", 11070, RTX_3090, GTX_1060)
    shell.env["CUDA_VISIBLE_DEVICES"] = "0"

    with kernel(shell, python) as run:
        assert run("%load_ext cuwhy") == []
        text = explanation(run(f"raise RuntimeError({NO_KERNEL!r})"))
        assert text.startswith("error[gpu-newer-than-build]: your GeForce RTX 3090")
        assert str(python) in text and "torch==" in text and asks_for_restart(text)
        assert [kind for kind, _ in run("1 / 0")] == ["error"]

        # From here on the set-up is sound.
        run("%env CUDA_VISIBLE_DEVICES=1")
        text = explanation(run("raise RuntimeError('CUDA error: an illegal memory access was encountered')"))
        assert text.startswith("error[illegal-memory-access]") and asks_for_restart(text)
        awaiting = "import asyncio\nawait asyncio.sleep(0)\n"
        text = explanation(run(awaiting + "raise RuntimeError('CUDA error: device-side assert triggered')"))
        assert text.startswith("error[device-side-assert]") and asks_for_restart(text)

        run("%env CUDA_VISIBLE_DEVICES=-1")
        text = explanation(run("raise RuntimeError('No CUDA GPUs are available')"))
        assert text.startswith("error[gpu-hidden]") and "start Jupyter again" in text

        [(kind, result)] = run("import cuwhy; cuwhy.pick('torch', gpu='T4')")
        assert kind == "execute_result" and "torch==" in result["data"]["text/html"]
