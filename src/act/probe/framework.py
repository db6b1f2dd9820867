"""Has one package do real work on one device: python framework.py NAME ORDINAL, where the ordinal may be "cpu".

It prints a line before and after each step. It runs under the user's Python, which may be as old as 3.5.
NAME is that of a file in data/packages, and each of those has a function here.
"""

import importlib
import importlib.util
import json
import os
import shutil
import sys
import tempfile
from typing import Any, Callable, Iterator, Tuple

Steps = Iterator[Tuple[str, Callable[[], Any]]]

# Every input is all ones, so that each sum is exact at any precision.
SUMS = {"import": 1, "kernel": 8 * 8, "matrix-product": 8 * 8 * 8, "convolution": 6 * 6 * 9, "backward": 6 * 6 * 9}


def torch_steps(gpu: bool) -> Steps:
    torch = importlib.import_module("torch")
    device = "cuda" if gpu else "cpu"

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


def tensorflow_steps(gpu: bool) -> Steps:
    tf = importlib.import_module("tensorflow")
    v1 = tf.compat.v1 if hasattr(getattr(tf, "compat", None), "v1") else tf

    def on_device(build: Callable[[Any, Any], Any]) -> Callable[[], Any]:
        # A session without soft placement fails where an ordinary program would quietly use the CPU. Fed inputs
        # keep it from working out the result beforehand.
        def work() -> Any:
            with tf.Graph().as_default():
                image, weights = v1.placeholder("float32", [8, 8]), v1.placeholder("float32", [3, 3])
                with tf.device("/gpu:0" if gpu else "/cpu:0"):
                    result = tf.reduce_sum(build(image, weights))
                with v1.Session(config=v1.ConfigProto(allow_soft_placement=False)) as session:
                    return session.run(result, {image: [[1] * 8] * 8, weights: [[1] * 3] * 3})

        return work

    def convolve(image: Any, weights: Any) -> Any:
        return tf.nn.conv2d(tf.reshape(image, [1, 8, 8, 1]), tf.reshape(weights, [3, 3, 1, 1]), [1] * 4, "VALID")

    yield "matrix-product", on_device(lambda image, _: tf.matmul(image, image))
    yield "convolution", on_device(convolve)
    yield "backward", on_device(lambda image, weights: tf.gradients(convolve(image, weights), weights)[0])


def jax_steps(gpu: bool) -> Steps:
    jax = importlib.import_module("jax")

    def ones(*shape: int) -> Any:
        device = jax.devices("gpu" if gpu else "cpu")[0]
        return jax.device_put(importlib.import_module("numpy").ones(shape, "float32"), device)

    def convolve(weights: Any) -> Any:
        return jax.lax.conv(ones(1, 1, 8, 8), weights, (1, 1), "VALID").sum()

    yield "matrix-product", lambda: ones(8, 8).dot(ones(8, 8)).sum()
    yield "convolution", lambda: convolve(ones(1, 1, 3, 3))
    yield "backward", lambda: jax.grad(convolve)(ones(1, 1, 3, 3)).sum()


def cupy_steps(gpu: bool) -> Steps:
    arrays = importlib.import_module("cupy" if gpu else "numpy")

    def ones(*shape: int) -> Any:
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


def onnxruntime_steps(gpu: bool) -> Steps:
    runtime = importlib.import_module("onnxruntime")
    numpy = importlib.import_module("numpy")
    provider = "CUDAExecutionProvider" if gpu else "CPUExecutionProvider"
    if gpu and hasattr(runtime, "preload_dlls"):
        runtime.preload_dlls()

    def work(operator: bytes, x: Tuple[int, ...], y: Tuple[int, ...]) -> Any:
        session = runtime.InferenceSession(onnx_model(operator), providers=[provider])
        if provider not in session.get_providers():
            raise RuntimeError("ONNX Runtime fell back to the CPU")
        session.disable_fallback()
        return session.run(None, {"x": numpy.ones(x, "float32"), "y": numpy.ones(y, "float32")})[0].sum()

    yield "matrix-product", lambda: work(b"MatMul", (8, 8), (8, 8))
    yield "convolution", lambda: work(b"Conv", (1, 1, 8, 8), (1, 1, 3, 3))


def array_of_ones(*shape: int) -> Any:
    return importlib.import_module("numpy").ones(shape, "float32")


def tensor_of_ones(gpu: bool, *shape: int) -> Any:
    return importlib.import_module("torch").ones(*shape, device="cuda" if gpu else "cpu")


def beside_torch(name: str) -> Any:
    """PyTorch is imported first, as in any program, since it loads the libraries that the other links to."""
    if importlib.util.find_spec("torch"):
        importlib.import_module("torch")
    return importlib.import_module(name)


def only_import(name: str) -> Callable[[bool], Steps]:
    """For a package that may never use the GPU, or whose least work there needs a model or minutes of compiling."""
    return lambda _gpu: iter([("import", lambda: bool(beside_torch(name)))])


comfy_kitchen_steps = only_import("comfy_kitchen")
deepspeed_steps = only_import("deepspeed")
flashinfer_steps = only_import("flashinfer")
lightgbm_steps = only_import("lightgbm")
open3d_steps = only_import("open3d")
torchao_steps = only_import("torchao")
torchaudio_steps = only_import("torchaudio")
torchcodec_steps = only_import("torchcodec")


def llama_cpp_python_steps(gpu: bool) -> Steps:
    if not importlib.import_module("llama_cpp").llama_supports_gpu_offload() and gpu:
        raise RuntimeError("llama.cpp cannot offload to a GPU")
    yield "import", lambda: True


def tensorrt_steps(gpu: bool) -> Steps:
    tensorrt = importlib.import_module("tensorrt")
    # A builder cannot be made without a device.
    yield "import", lambda: not gpu or tensorrt.Builder(tensorrt.Logger()) is not None


def save_small_model(spec: Any) -> str:
    """A CTranslate2 model with 8 of everything. Its last normalisation turns every number into a one."""
    fused = {"self_attention/linear_0": 24, "attention/linear_1": 16}

    def fill(layer: Any, path: str, value: Any) -> None:
        owner, _, name = path.rpartition("/")
        rows = fused.get("/".join(owner.split("/")[-2:]), 8)
        if name == "encodings" or (name == "bias" and "conv" in owner):
            setattr(layer, name, array_of_ones(8, 8) if name == "encodings" else array_of_ones(8))
        elif value is None and name == "weight":
            layer.weight = array_of_ones(8, 8, 3) if "conv" in owner else array_of_ones(rows, 8)
        elif value is None:
            setattr(layer, name, array_of_ones(8) * (name == "beta"))

    importlib.import_module("ctranslate2.specs.model_spec").visit_spec(spec, fill)
    spec.register_vocabulary(["<unk>", "<s>", "</s>", "a", "b", "c", "d", "<|endoftext|>"])
    spec.validate()
    spec.optimize()
    folder = tempfile.mkdtemp(dir=".")
    spec.save(folder)
    return folder


def ctranslate2_steps(gpu: bool) -> Steps:
    ctranslate2 = importlib.import_module("ctranslate2")
    specs = ctranslate2.specs

    def work() -> Any:
        model = save_small_model(specs.TransformerEncoderModelSpec(specs.TransformerEncoderSpec(1, 1)))
        state = ctranslate2.Encoder(model, "cuda" if gpu else "cpu").forward_batch([["a"] * 8]).last_hidden_state
        return importlib.import_module("numpy").array(state.to_device(ctranslate2.Device.cpu)).sum()

    yield "kernel", work


def faster_whisper_steps(gpu: bool) -> Steps:
    importlib.import_module("faster_whisper")
    ctranslate2 = importlib.import_module("ctranslate2")

    def work() -> Any:
        # Its convolutions need cuDNN in some releases, which other models do not.
        model = save_small_model(ctranslate2.specs.WhisperSpec(1, 1, 1, 1))
        whisper, sound = ctranslate2.models.Whisper(model, "cuda" if gpu else "cpu"), array_of_ones(1, 8, 16)
        state = whisper.encode(ctranslate2.StorageView.from_array(sound), to_cpu=True)
        return importlib.import_module("numpy").array(state).sum()

    yield "kernel", work


def faiss_steps(gpu: bool) -> Steps:
    faiss = importlib.import_module("faiss")

    def work() -> Any:
        index = faiss.IndexFlatIP(8)
        if gpu:
            resources = faiss.StandardGpuResources()
            resources.noTempMemory()
            index = faiss.index_cpu_to_gpu(resources, 0, index)
        index.add(array_of_ones(8, 8))
        return index.search(array_of_ones(8, 8), 8)[0].sum()

    yield "matrix-product", work


def numba_steps(gpu: bool) -> Steps:
    os.environ["NUMBA_ENABLE_CUDASIM"] = "0" if gpu else "1"
    cuda = importlib.import_module("numba.cuda")

    def fill(numbers: Any) -> None:
        for place in range(len(numbers)):
            numbers[place] = 1

    def work() -> Any:
        numbers = cuda.to_device(array_of_ones(64) * 0)
        cuda.jit(fill)[1, 1](numbers)
        return numbers.copy_to_host().sum()

    yield "kernel", work


def paddle_steps(gpu: bool) -> Steps:
    paddle = importlib.import_module("paddle")

    def ones(*shape: int) -> Any:
        paddle.set_device("gpu:0" if gpu else "cpu")
        return paddle.ones(list(shape))

    yield "matrix-product", lambda: paddle.matmul(ones(8, 8), ones(8, 8)).sum()
    yield "convolution", lambda: paddle.nn.functional.conv2d(ones(1, 1, 8, 8), ones(1, 1, 3, 3)).sum()


def xgboost_steps(gpu: bool) -> Steps:
    xgboost = importlib.import_module("xgboost")
    has_device = int(xgboost.__version__.split(".")[0]) >= 2
    on_gpu = {"device": "cuda"} if has_device else {"tree_method": "gpu_hist"}

    def work() -> Any:
        table = xgboost.DMatrix(array_of_ones(64, 1), label=array_of_ones(64))
        model = xgboost.train(dict(on_gpu if gpu else {}, base_score=1), table, 1)
        if gpu and json.loads(model.save_config())["learner"]["generic_param"].get("device") == "cpu":
            raise RuntimeError("XGBoost fell back to the CPU")
        return model.predict(table).sum()

    yield "kernel", work


def cudf_steps(_gpu: bool) -> Steps:
    cudf = importlib.import_module("cudf")
    yield "kernel", lambda: cudf.Series(array_of_ones(64)).sum()


def cuml_steps(_gpu: bool) -> Steps:
    distances, ones = importlib.import_module("cuml.metrics").pairwise_distances, array_of_ones(8, 8)
    yield "matrix-product", lambda: distances(ones, ones * 0, metric="sqeuclidean").sum()


def cuvs_steps(_gpu: bool) -> Steps:
    distances, ones = importlib.import_module("cuvs.distance").pairwise_distance, array_of_ones(8, 8)
    send = importlib.import_module("pylibraft.common").device_ndarray
    yield "matrix-product", lambda: distances(send(ones), send(ones * 0), metric="sqeuclidean").copy_to_host().sum()


def cugraph_steps(_gpu: bool) -> Steps:
    cugraph, cudf = importlib.import_module("cugraph"), importlib.import_module("cudf")

    def work() -> Any:
        graph = cugraph.Graph(directed=True)
        graph.from_cudf_edgelist(cudf.DataFrame({"source": list(range(64)), "destination": list(range(1, 65))}))
        return graph.out_degree()["degree"].sum()

    yield "kernel", work


TRITON_KERNEL = """
import triton
import triton.language as tl

@triton.jit
def fill(numbers):
    tl.store(numbers + tl.arange(0, 64), 1.0)
"""


def triton_steps(gpu: bool) -> Steps:
    os.environ["TRITON_INTERPRET"] = "0" if gpu else "1"
    # Triton reads a kernel's source from its file.
    with open("cuwhy_kernel.py", "w") as file:
        file.write(TRITON_KERNEL)
    sys.path.append(os.getcwd())
    fill = beside_torch("cuwhy_kernel").fill

    def work() -> Any:
        numbers = tensor_of_ones(gpu, 64) * 0
        fill[(1,)](numbers)
        return numbers.sum()

    # It keeps its numbers in PyTorch's tensors.
    yield ("kernel", work) if "torch" in sys.modules else ("import", lambda: True)


def unsloth_steps(gpu: bool) -> Steps:
    importlib.import_module("unsloth")
    yield from triton_steps(gpu)


def vllm_steps(gpu: bool) -> Steps:
    # By itself, it only warns of a compiled part that does not load.
    for part in filter(importlib.util.find_spec, ("vllm._C", "vllm._C_stable_libtorch")):
        beside_torch(part)

    def work() -> Any:
        ones = tensor_of_ones(gpu, 8, 8).half()
        result = ones * 0
        sys.modules["torch"].ops._C.rms_norm(result, ones, ones[0], 1e-6)
        return result.sum()

    yield "kernel", work
    yield from triton_steps(gpu)


def sgl_kernel_steps(gpu: bool) -> Steps:
    kernels = beside_torch("sgl_kernel")
    # The SiLU of 16 is 16, as near as half precision can tell.
    yield "kernel", lambda: kernels.silu_and_mul(tensor_of_ones(gpu, 1, 128).half() * 16).float().sum() / 16**2


def sglang_steps(gpu: bool) -> Steps:
    importlib.import_module("sglang")
    yield from triton_steps(gpu)


def attention_steps(attend: Callable[[Any, Any, Any], Any], gpu: bool, *shape: int) -> Steps:
    def work() -> Any:
        # Whatever the weights are, a weighted mean of ones is one.
        ones = tensor_of_ones(gpu, *shape).half()
        return attend(ones.clone().normal_(), ones.clone().normal_(), ones).float().mean().round() * 64

    yield "kernel", work


def flash_attn_steps(gpu: bool) -> Steps:
    return attention_steps(beside_torch("flash_attn").flash_attn_func, gpu, 1, 128, 1, 64)


def sageattention_steps(gpu: bool) -> Steps:
    return attention_steps(beside_torch("sageattention").sageattn, gpu, 1, 1, 128, 64)


def xformers_steps(gpu: bool) -> Steps:
    # Its later releases leave attention to another package, which may not be here.
    attend = vars(beside_torch("xformers.ops")).get("memory_efficient_attention")
    return attention_steps(attend, gpu, 1, 128, 1, 64) if attend else only_import("xformers")(gpu)


def bitsandbytes_steps(gpu: bool) -> Steps:
    blocks = beside_torch("bitsandbytes.functional")
    yield "kernel", lambda: blocks.dequantize_blockwise(*blocks.quantize_blockwise(tensor_of_ones(gpu, 64))).sum()


def boxes_apart(gpu: bool) -> Tuple[Any, Any, float]:
    """What non-maximum suppression takes: 64 boxes that do not touch, their scores, and a threshold."""
    scores = tensor_of_ones(gpu, 64)
    return scores.new_tensor([[3 * x, 0, 3 * x + 1, 1] for x in range(64)]), scores, 0.5


def torchvision_steps(gpu: bool) -> Steps:
    operators = beside_torch("torchvision.ops")
    yield "kernel", lambda: len(operators.nms(*boxes_apart(gpu)))


def mmcv_steps(gpu: bool) -> Steps:
    operators = beside_torch("mmcv.ops")
    yield "kernel", lambda: len(operators.nms(*boxes_apart(gpu))[1])


def torch_scatter_steps(gpu: bool) -> Steps:
    # Its sums are plain PyTorch, and its maxima are its own.
    maxima = beside_torch("torch_scatter").scatter_max
    yield "kernel", lambda: maxima(tensor_of_ones(gpu, 64), tensor_of_ones(gpu, 64).cumsum(0).long() - 1)[0].sum()


def torch_sparse_steps(gpu: bool) -> Steps:
    sparse = beside_torch("torch_sparse").SparseTensor.from_dense
    yield "matrix-product", lambda: sparse(tensor_of_ones(gpu, 8, 8)).matmul(tensor_of_ones(gpu, 8, 8)).sum()


def torch_cluster_steps(gpu: bool) -> Steps:
    sample = beside_torch("torch_cluster").fps
    yield "kernel", lambda: len(sample(tensor_of_ones(gpu, 128, 2).cumsum(0), ratio=0.5))


def pyg_lib_steps(gpu: bool) -> Steps:
    operators = beside_torch("pyg_lib.ops")

    def work() -> Any:
        ones = tensor_of_ones(gpu, 8, 8)
        return operators.segment_matmul(ones, ones.new_tensor([0, 8]).long(), ones[None]).sum()

    yield "matrix-product", work


def spconv_steps(gpu: bool) -> Steps:
    spconv = beside_torch("spconv.pytorch")

    def work() -> Any:
        # One point, with 8 channels in and 8 out.
        features = tensor_of_ones(gpu, 1, 8)
        layer = spconv.SubMConv3d(8, 8, 3, bias=False).to(features.device)
        layer.weight.data.fill_(1)
        point = spconv.SparseConvTensor(features, features.new_tensor([[0, 4, 4, 4]]).int(), [8, 8, 8], 1)
        return layer(point).features.detach().sum()

    yield "kernel", work


def show_only(ordinal: int) -> None:
    """Every package then takes that GPU for its first."""
    shown = os.environ.get("CUDA_VISIBLE_DEVICES")
    os.environ["CUDA_VISIBLE_DEVICES"] = shown.split(",")[ordinal].strip() if shown else str(ordinal)


def take(steps: Steps) -> None:
    for step, work in steps:
        print("\ncuwhy-starts", step, flush=True)
        result = float(work())
        if abs(result - SUMS[step]) > 0.5 or result != result:
            raise ArithmeticError("the result is " + str(result) + ", and should be " + str(SUMS[step]))
        print("\ncuwhy-passed", step, flush=True)
    print("cuwhy-done", flush=True)


def main(name: str, device: str) -> None:
    os.dup2(1, 2)
    # The working folder may have a file named like a package.
    del sys.path[0]
    if device != "cpu":
        show_only(int(device))
    # Take no more of a shared GPU than is needed, and fetch nothing.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ["HF_HUB_OFFLINE"] = "1"
    # Some write to the working folder, and a kernel that is cached would hide that the compiler is gone.
    home, scratch = os.getcwd(), tempfile.mkdtemp()
    os.environ["TRITON_CACHE_DIR"] = scratch
    os.chdir(scratch)
    try:
        take(globals()[name.replace("-", "_") + "_steps"](device != "cpu"))
    finally:
        os.chdir(home)
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
