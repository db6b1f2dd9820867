"""How the rows of each package that has no hand-kept cell follow from PyPI."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from packaging.version import Version

from .context import Context
from .index import ARM, LINUX, WINDOWS, Wheel
from .table import numbers
from .tags import Python

Needs = Callable[[Context, Wheel], list[str]]
TORCHAO_WITH_A_TABLE = Version("0.14.1")


def always(*requirements: str) -> Needs:
    return lambda _context, _wheel: list(requirements)


def torchcodec_table(context: Context, wheel: Wheel) -> list[str]:
    """Its newest README has the torch of each series. A series that is not there yet takes the floor of the last."""
    *_, newest = context.pypi.releases("torchcodec").values()
    readme = context.reader.metadata(newest[LINUX][-1])
    rows = re.findall(r"^\| *`([\d.]+)` *\| *`(>=)?([\d.]+)`", readme, re.MULTILINE)
    own = list(wheel.version.release[:2])
    earlier = [row for row in rows if numbers(row[0]) <= own]
    series, is_floor, torch = max(earlier, key=lambda row: numbers(row[0]), default=("", "", ""))
    if is_floor:
        return [f"torch>={torch}"]
    return [f"torch=={torch}.*"] if numbers(series) == own else []


def torchao_floor(context: Context, wheel: Wheel) -> list[str]:
    """Its __init__.py names the torch that its kernels load under. With a later one, the rest of it still works."""
    speaker = context.pypi.releases("torchao")[max(wheel.version, TORCHAO_WITH_A_TABLE)][LINUX][-1]
    text = context.reader.text(speaker, r"torchao/__init__\.py")
    pair = rf'{re.escape(wheel.version.base_version)}"\), _parse_version\("([\d.]+)"\)'
    match = re.search(rf'min_torch_version = _parse_version\("([\d.]+)"|{pair}', text)
    return [f"torch>={match[1] or match[2]}"] if match else []


def numba_numpy(context: Context, wheel: Wheel) -> list[str]:
    """At its import, it names a function that NumPy 2.5 no longer has."""
    text = context.reader.text(wheel, r"numba_cuda/numba/cuda/np/arrayobj\.py")
    return ["numpy<2.5"] * bool(re.search(r"if numpy_version >= \(2, 0\):\s+overload\(np\.row_stack\)", text))


@dataclass(frozen=True)
class Recipe:
    first: str
    """The oldest release that gets a row."""
    distributions: tuple[str, ...] = ()
    """The package's own name, if there is none."""
    platforms: tuple[str, ...] = (LINUX,)
    alike: tuple[str, ...] = ()
    """More platforms, for which its makers compile what they do for the first."""
    listed_as: str = "{}"
    """The distribution whose files say which releases and Pythons there are."""
    last_python: Python | None = None
    """Where its files admit later ones than it works with."""
    sdist: str = ""
    """For a package without wheels: `source` where an install compiles its kernels, and otherwise `pypi`."""
    code: str = ""
    """Its main compiled files."""
    holder: str = ""
    """The pattern of a distribution that it requires, and that has those files."""
    waits_for: tuple[str, ...] = ()
    """Distributions that reach PyPI late. A release gets no row until its requirements on them can be met."""
    may_lack_code: bool = False
    """A wheel without GPU code gets a row all the same. Its code then comes and goes, so every wheel is read."""
    cuda_libs: str = "wheels"
    opens_libraries: bool = False
    """Its metadata does not require the CUDA libraries that its code names."""
    oldest_gpu: str = "0"
    """By its manual, where there is no code to read or the code goes further back."""
    extras: bool = False
    """It has an extra such as `cu12` for each CUDA."""
    tied_to_torch: bool = False
    """A release gets no row unless its torch is known."""
    needs: Needs = lambda _context, _wheel: []
    """What it requires although its metadata does not say so."""
    follows: tuple[str, ...] = ()
    """Distributions of the table whose ranges its rows repeat."""
    doubts: tuple[str, ...] = ()


def rapids(name: str, first: str) -> Recipe:
    return Recipe(
        first,
        (f"{name}-cu12", f"{name}-cu13"),
        alike=(ARM,),
        code=rf"lib{name}/lib64/lib{name}(?:\+\+)?\.so",
        holder=rf"lib{name}-cu\d+",
        follows=("cudf-cu12", "cudf-cu13"),
    )


def from_source(first: str, *needs: str) -> Recipe:
    """Nothing says which releases of torch it does compile against."""
    return Recipe(first, platforms=(LINUX, ARM, WINDOWS), sdist="source", needs=always(*needs), doubts=("requires",))


SGL_KERNELS = r"sgl_kernel/(?:sm\d+/)?common_ops\.[^/]*so"

RECIPES = {
    "ctranslate2": Recipe(
        "4.4",
        platforms=(LINUX, WINDOWS),
        code=r"ctranslate2\.libs/libctranslate2.*|ctranslate2/ctranslate2\.dll",
        opens_libraries=True,
    ),
    "cudf": rapids("cudf", "25.2"),
    "cugraph": rapids("cugraph", "26.8"),
    "cuml": rapids("cuml", "25.10"),
    "cuvs": rapids("cuvs", "26.6"),
    "deepspeed": Recipe("0.16", platforms=(LINUX, ARM), sdist="pypi", needs=always("torch>=2.0"), doubts=("requires",)),
    "faiss": Recipe(
        "1.10",
        ("faiss-gpu", "faiss-gpu-cu11", "faiss-gpu-cu12"),
        code=r"faiss[^/]*/(?:libfaiss(?:-\w+)?|_swigfaiss)\.so",
    ),
    "faster-whisper": Recipe("1.0.3", platforms=(LINUX, WINDOWS), follows=("ctranslate2",)),
    "flashinfer": Recipe(
        "0.5", ("flashinfer-python",), platforms=(LINUX, ARM), waits_for=("nccl-extensions",), oldest_gpu="7.5"
    ),
    # Its setup.py asks for C++17, which torch 2.14 refuses, and reads its version in a way that Python 3.13 ended.
    "mmcv": replace(from_source("2.1", "torch<2.14"), last_python=(3, 12)),
    "numba": Recipe(
        "0.19", ("numba-cuda",), platforms=(LINUX, ARM, WINDOWS), oldest_gpu="5.0", extras=True, needs=numba_numpy
    ),
    # Triton multiplies 8-bit integers from Ampere on.
    "sageattention": Recipe("1.0.6", oldest_gpu="8.0", needs=always("torch>=2.3"), doubts=("min_cc",)),
    "sgl-kernel": Recipe("0.4", ("sglang-kernel",), alike=(ARM,), code=SGL_KERNELS, tied_to_torch=True),
    "sglang": Recipe(
        "0.5.3",
        alike=(ARM,),
        code=SGL_KERNELS,
        holder=r"sgl(?:ang)?-kernel",
        tied_to_torch=True,
        follows=("sglang-kernel", "flashinfer-python"),
    ),
    # spconv.pytorch is all that people use of it.
    "spconv": Recipe(
        "2.3.8",
        ("spconv-cu118", "spconv-cu126"),
        platforms=(LINUX, WINDOWS),
        code=r"spconv/core_cc\.[^/]*(?:so|pyd)",
        cuda_libs="bundled",
        needs=always("torch"),
    ),
    # Its libraries are not on PyPI. 10.8 is the first for Blackwell.
    "tensorrt": Recipe(
        "10.8",
        ("tensorrt-cu12", "tensorrt-cu13"),
        platforms=(LINUX, ARM, WINDOWS),
        listed_as="{}-bindings",
        oldest_gpu="7.5",
        doubts=("min_cc",),
    ),
    "torch-cluster": from_source("1.6.3", "torch"),
    "torch-scatter": from_source("2.1.2", "torch"),
    "torch-sparse": from_source("0.6.18", "torch", "torch-scatter"),
    "torchao": Recipe("0.13", platforms=(LINUX, ARM, WINDOWS), tied_to_torch=True, needs=torchao_floor),
    "torchcodec": Recipe(
        "0.1",
        platforms=(LINUX, ARM, WINDOWS),
        code=r"torchcodec/libtorchcodec(?:_core|_decoder)?7\.(?:so|dll)",
        may_lack_code=True,
        tied_to_torch=True,
        needs=torchcodec_table,
    ),
    # Earlier releases name no last torch, and would be taken for one that they never saw.
    "unsloth": Recipe("2026.3.12", platforms=(LINUX, ARM, WINDOWS), oldest_gpu="7.0", tied_to_torch=True),
    "xgboost": Recipe(
        "2.1.4",
        ("xgboost", "xgboost-cu12"),
        platforms=(LINUX, ARM),
        code=r"xgboost/lib/libxgboost\.so",
        cuda_libs="bundled",
    ),
}
