"""Small packages with the files of the real ones that cuwhy and installers look at."""

import base64
import hashlib
import struct
import zipfile
from dataclasses import dataclass, field

from support.tools import ROOT, compiled, write

CU102 = "sm_37 sm_50 sm_60 sm_70"
CU116 = "sm_37 sm_50 sm_60 sm_70 sm_75 sm_80 sm_86"
CU126 = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
CU130 = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120"


def fatbin(targets, isa=(8, 5), flags=0):
    entries = b""
    for target in targets.split():
        kind, name = target.split("_")
        suffix = {"a": 0x100000, "f": 0x200000}.get(name[-1], 0)
        numbers = (1 if kind == "compute" else 2, 0x101, 64, 4096, 0, 0, isa[1], isa[0], int(name.rstrip("af")))
        entries += struct.pack("<HHIQIIHHI8xQ16x", *numbers, flags | suffix) + bytes(4096)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def library(section=".nv_fatbin", content=b"", needs=()):
    """A real shared library, made by the real linker, with these bytes in one section."""
    source = f'__attribute__((used, section("{section}"), aligned(8))) static const unsigned char data[] = '
    source += "{" + ",".join(map(str, content or b"\0")) + "};"
    return compiled(source, "c++", "-shared", "-fPIC", *(f"-Wl,--no-as-needed,{soname_stub(n)}" for n in needs))


def soname_stub(name):
    path = ROOT / "build/fixtures/sonames" / name
    return path if path.exists() else write(path, compiled("", "c++", "-shared", f"-Wl,-soname,{name}"))


@dataclass
class Package:
    name: str
    version: str
    files: dict = field(default_factory=dict)
    requires: tuple = ()

    @property
    def stem(self):
        return f"{self.name.replace('-', '_')}-{self.version}"

    def content(self, tag="py3-none-any"):
        metadata = f"Metadata-Version: 2.1\nName: {self.name}\nVersion: {self.version}\n"
        files = self.files | {
            f"{self.stem}.dist-info/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in self.requires),
            f"{self.stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        }
        files = {name: data if isinstance(data, bytes) else data.encode() for name, data in files.items()}
        record = f"{self.stem}.dist-info/RECORD"
        digest = {n: base64.urlsafe_b64encode(hashlib.sha256(d).digest()).decode()[:-1] for n, d in files.items()}
        lines = "".join(f"{name},sha256={digest[name]},{len(data)}\n" for name, data in files.items())
        return files | {record: f"{lines}{record},,\n".encode()}

    def unpack(self, site, installer="pip"):
        for name, data in self.content("py3-none-linux_x86_64").items():
            write(site / name, data)
        write(site / f"{self.stem}.dist-info/INSTALLER", installer + "\n")
        with (site / f"{self.stem}.dist-info/RECORD").open("a") as record:
            record.write(f"{self.stem}.dist-info/INSTALLER,,\n")

    def wheel(self, folder):
        path = write(folder / f"{self.stem}-py3-none-any.whl")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in self.content().items():
                archive.writestr(name, data)
        return path


def torch(version, targets=None, *, cuda=None, from_pypi=False, requires=(), hip=None):
    tag = version.partition("+cu")[2]
    cuda = cuda or (f"{tag[:-1]}.{tag[-1]}" if tag else None)
    files = {
        "torch/__init__.py": "from .version import __version__\n",
        "torch/version.py": f"__version__ = {version!r}\ndebug = False\ncuda = {cuda!r}\nhip = {hip!r}\n",
    }
    if targets:
        strings = f"\0not sm_90 but prose\0{targets}\0"
        files["torch/lib/libtorch_python.so"] = library(".rodata", strings.encode())
        files["torch/lib/libtorch_cuda.so"] = library(content=fatbin(targets), needs=("libcublas.so.12",))
    return Package("torch", version.partition("+")[0] if from_pypi else version, files, requires)


def companion(name, version, needs_torch=None, *, from_pypi=False):
    files = {f"{name}/__init__.py": "from .version import __version__\n"}
    files[f"{name}/version.py"] = f"__version__ = {version!r}\n"
    recorded = version.partition("+")[0] if from_pypi else version
    return Package(name, recorded, files, (f"torch ({needs_torch})",) if needs_torch else ())


def cudnn(cuda_major, version):
    """Like the real ones, those of different CUDA majors write the same file."""
    return Package(f"nvidia-cudnn-cu{cuda_major}", version, {"nvidia/cudnn/lib/libcudnn.so.9": f"cu{cuda_major}"})


def extension(name, *containers):
    code = library(content=b"".join(containers), needs=("libc10.so",))
    return Package(name, "1.0", {f"{name}/__init__.py": "", f"{name}/_C.so": code})
