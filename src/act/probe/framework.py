"""Has one framework do real work on one device: python framework.py NAME ORDINAL, where the ordinal may be "cpu".

It prints a line before and after each step. It runs under the user's Python, which may be as old as 3.5.
"""

import importlib
import os
import sys
from typing import Any, Callable, Iterator, Optional, Tuple

Steps = Iterator[Tuple[str, Callable[[], Any]]]

# Every input is all ones, so that each sum is exact at any precision.
SUMS = {"matrix-product": 8 * 8 * 8, "convolution": 6 * 6 * 9, "backward": 6 * 6 * 9}


def torch_steps(ordinal: Optional[int]) -> Steps:
    torch = importlib.import_module("torch")
    device = "cpu" if ordinal is None else "cuda:" + str(ordinal)

    def convolved() -> Tuple[Any, Any]:
        weights = torch.ones(1, 1, 3, 3, device=device, requires_grad=True)
        return torch.nn.functional.conv2d(torch.ones(1, 1, 8, 8, device=device), weights).sum(), weights

    def gradient() -> Any:
        result, weights = convolved()
        result.backward()
        return weights.grad.sum()

    yield "matrix-product", lambda: torch.ones(8, 8, device=device).mm(torch.ones(8, 8, device=device)).sum()
    yield "convolution", lambda: convolved()[0].detach()
    yield "backward", gradient


def tensorflow_steps(ordinal: Optional[int]) -> Steps:
    tf = importlib.import_module("tensorflow")
    v1 = tf.compat.v1 if hasattr(getattr(tf, "compat", None), "v1") else tf

    def on_device(build: Callable[[Any, Any], Any]) -> Callable[[], Any]:
        # A session without soft placement fails where an ordinary program would quietly use the CPU. Fed inputs
        # keep it from working out the result beforehand.
        def work() -> Any:
            with tf.Graph().as_default():
                image, weights = v1.placeholder("float32", [8, 8]), v1.placeholder("float32", [3, 3])
                with tf.device("/cpu:0" if ordinal is None else "/gpu:" + str(ordinal)):
                    result = tf.reduce_sum(build(image, weights))
                with v1.Session(config=v1.ConfigProto(allow_soft_placement=False)) as session:
                    return session.run(result, {image: [[1] * 8] * 8, weights: [[1] * 3] * 3})

        return work

    def convolve(image: Any, weights: Any) -> Any:
        return tf.nn.conv2d(tf.reshape(image, [1, 8, 8, 1]), tf.reshape(weights, [3, 3, 1, 1]), [1] * 4, "VALID")

    yield "matrix-product", on_device(lambda image, _: tf.matmul(image, image))
    yield "convolution", on_device(convolve)
    yield "backward", on_device(lambda image, weights: tf.gradients(convolve(image, weights), weights)[0])


def jax_steps(ordinal: Optional[int]) -> Steps:
    jax = importlib.import_module("jax")

    def ones(*shape: int) -> Any:
        device = jax.devices("cpu")[0] if ordinal is None else jax.devices("gpu")[ordinal]
        return jax.device_put(importlib.import_module("numpy").ones(shape, "float32"), device)

    def convolve(weights: Any) -> Any:
        return jax.lax.conv(ones(1, 1, 8, 8), weights, (1, 1), "VALID").sum()

    yield "matrix-product", lambda: ones(8, 8).dot(ones(8, 8)).sum()
    yield "convolution", lambda: convolve(ones(1, 1, 3, 3))
    yield "backward", lambda: jax.grad(convolve)(ones(1, 1, 3, 3)).sum()


def cupy_steps(ordinal: Optional[int]) -> Steps:
    arrays = importlib.import_module("numpy" if ordinal is None else "cupy")

    def ones(*shape: int) -> Any:
        if ordinal is not None:
            arrays.cuda.Device(ordinal).use()
        return arrays.ones(shape, "float32")

    yield "matrix-product", lambda: ones(8, 8).dot(ones(8, 8)).sum()
    yield "convolution", lambda: arrays.convolve(ones(36), ones(9)).sum()


def onnx_model(operator: bytes) -> bytes:
    """z = operator(x, y), in the wire format of onnx.proto, so that the onnx package is not needed."""

    def field(number: int, content: bytes) -> bytes:
        return bytes([number << 3 | 2, len(content)]) + content

    def tensor(name: bytes) -> bytes:
        return field(1, name) + field(2, field(1, b"\x08\x01"))

    node = field(1, b"x") + field(1, b"y") + field(2, b"z") + field(4, operator)
    values = field(11, tensor(b"x")) + field(11, tensor(b"y")) + field(12, tensor(b"z"))
    return b"\x08\x04" + field(7, field(1, node) + field(2, b"probe") + values) + field(8, b"\x10\x0b")


def onnxruntime_steps(ordinal: Optional[int]) -> Steps:
    runtime = importlib.import_module("onnxruntime")
    numpy = importlib.import_module("numpy")
    provider = "CPUExecutionProvider" if ordinal is None else "CUDAExecutionProvider"
    if ordinal is not None and hasattr(runtime, "preload_dlls"):
        runtime.preload_dlls()

    def work(operator: bytes, x: Tuple[int, ...], y: Tuple[int, ...]) -> Any:
        options = {} if ordinal is None else {"device_id": ordinal}
        session = runtime.InferenceSession(onnx_model(operator), providers=[(provider, options)])
        if provider not in session.get_providers():
            raise RuntimeError("ONNX Runtime fell back to the CPU")
        session.disable_fallback()
        return session.run(None, {"x": numpy.ones(x, "float32"), "y": numpy.ones(y, "float32")})[0].sum()

    yield "matrix-product", lambda: work(b"MatMul", (8, 8), (8, 8))
    yield "convolution", lambda: work(b"Conv", (1, 1, 8, 8), (1, 1, 3, 3))


def main(name: str, device: str) -> None:
    os.dup2(1, 2)
    # The working folder may have a file named like a package.
    del sys.path[0]
    # Take no more of a shared GPU than is needed.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    for step, work in globals()[name + "_steps"](None if device == "cpu" else int(device)):
        print("\ncuwhy-starts", step, flush=True)
        result = float(work())
        if abs(result - SUMS[step]) > 0.5 or result != result:
            raise ArithmeticError("the result is " + str(result) + ", and should be " + str(SUMS[step]))
        print("\ncuwhy-passed", step, flush=True)
    print("cuwhy-done", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
