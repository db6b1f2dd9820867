"""Where each framework's wheels state their CUDA and their GPU code."""

import re
from collections.abc import Callable

from packaging.version import Version

from .evidence import arch_cells, code_cells, oldest_capability
from .index import Wheel
from .table import numbers
from .wheels import Reader

Cells = dict[str, str]
TENSORFLOW_INFO = r"(.*/)?tensorflow(_core)?/python/platform/build_info\.py"
TENSORFLOW_CODE = r"(.*/)?tensorflow(_core)?/(python/_pywrap_tensorflow(_internal)?\.so|libtensorflow_cc\.so\.2)"
ONNXRUNTIME_INFO = r"onnxruntime/capi/build_and_package_info\.py"
ONNXRUNTIME_CODE = r"onnxruntime/capi/libonnxruntime_providers_cuda\.so"
JAX_CODE = r"jax_cuda\d+_plugin/_(prng|linalg)\.so"
XLA_OLDEST_GPU = "5.2"


def stated_version(text: str, name: str) -> Cells:
    match = re.search(rf"\b{name}_version(?:_number)?'?\s*[:,=]\s*'(\d+(?:\.\d+)?)", text)
    return {name: match[1]} if match else {}


def least_required(reader: Reader, wheel: Wheel) -> Cells:
    """The oldest CUDA and cuDNN that the wheel's extras accept."""
    cells = {}
    for requirement in reader.requirements(wheel):
        match = re.fullmatch(r"nvidia-(cuda(?=-runtime)|cudnn).*", requirement.name)
        floors = [clause.version for clause in requirement.specifier if clause.operator in ("==", ">=", "~=")]
        if match and floors:
            cells[match[1]] = ".".join(floors[0].split(".")[:2])
    if "cudnn" in cells:
        cells["cudnn"] = cells["cudnn"].removesuffix(".0")  # A floor of 9.0 only names the major.
    return cells


def scanned(reader: Reader, wheel: Wheel, pattern: str) -> Cells:
    return code_cells([reader.code(wheel, member) for member in reader.members(wheel, pattern)])


def tensorflow(reader: Reader, wheel: Wheel) -> Cells:
    info = reader.text(wheel, TENSORFLOW_INFO)
    cells = stated_version(info, "cudnn") | least_required(reader, wheel) | stated_version(info, "cuda")
    targets = re.findall(r"'((?:sm|compute)_\d+[af]?)'", info)
    # In this file, compute_90 stands for a cubin too.
    code = arch_cells(targets + [name.replace("compute", "sm") for name in targets]) if targets else None
    code = code or scanned(reader, wheel, TENSORFLOW_CODE)
    return cells | code | ({"min_cc": oldest_capability(code)} if code else {})


def jax(reader: Reader, wheel: Wheel) -> Cells:
    code = scanned(reader, wheel, JAX_CODE)
    floor = {"min_cc": max(XLA_OLDEST_GPU, oldest_capability(code), key=numbers)} if code else {}
    return least_required(reader, wheel) | code | floor


def onnxruntime(reader: Reader, wheel: Wheel) -> Cells:
    files = [reader.code(wheel, member) for member in reader.members(wheel, ONNXRUNTIME_CODE)]
    needs = {name: number.partition(".")[0] for code in files for name, number in code.libraries.items()}
    cells = {column: needs[name] for column, name in (("cuda", "cudart"), ("cudnn", "cudnn")) if name in needs}
    return cells | stated_version(reader.text(wheel, ONNXRUNTIME_INFO), "cuda") | code_cells(files)


def onnxruntime_cuda_major(reader: Reader, wheel: Wheel) -> str:
    cuda = least_required(reader, wheel).get("cuda") or onnxruntime(reader, wheel).get("cuda", "")
    return cuda.partition(".")[0]


def cupy(reader: Reader, wheel: Wheel) -> Cells:
    """It compiles its kernels as it runs, and its CUDA is in its name."""
    return {}


READERS: dict[str, Callable[[Reader, Wheel], Cells]] = {
    "cupy": cupy,
    "jax": jax,
    "onnxruntime": onnxruntime,
    "tensorflow": tensorflow,
}
FIRST_FOR_NUMPY_2 = {
    "cupy": Version("13.2"),
    "jax": Version("0.4.26"),
    "onnxruntime": Version("1.19"),
    "tensorflow": Version("2.18"),
}


def admits_numpy_2(reader: Reader, wheel: Wheel) -> bool:
    ranges = [requirement.specifier for requirement in reader.requirements(wheel) if requirement.name == "numpy"]
    return not ranges or any("2.0.0" in each for each in ranges)
