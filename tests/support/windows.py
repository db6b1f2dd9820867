"""Windows layouts and DLLs, made by the real MinGW linker, and a Windows user's shell under Wine."""

import contextlib
import os
import shutil
import subprocess

import pytest

from support import standins
from support.shell import Shell
from support.tools import NVIDIA, ROOT, compiled, need, write

EXE = ROOT / "build/windows/cuwhy.exe"
MINGW = "x86_64-w64-mingw32-g++-posix"
# Debian's Wine has no preloader, so with random addresses a start can find its own place taken.
WINE = ["setarch", "--addr-no-randomize", "wine"]
TOOLKITS = "Program Files/NVIDIA GPU Computing Toolkit/CUDA"


def dll(needs=(), section=".rdata", content=b""):
    """A DLL with these bytes in one section. It takes a function from each that it needs, and loads for real."""
    source = f'__attribute__((used, section("{section}"), aligned(8))) static const unsigned char data[] = '
    source += "{" + ",".join(map(str, content or b"\0")) + "};\n"
    source += 'extern "C" { __declspec(dllexport) int work() { return 0; } int start() { return 1; } }\n'
    for index in range(len(needs)):
        source += f'extern "C" int work{index}(); int use{index}() {{ return work{index}(); }}\n'
    imports = [f"-Wl,--whole-archive,{import_library(name, index)}" for index, name in enumerate(needs)]
    return compiled(source, need(MINGW), "-shared", "-nostdlib", "-Wl,-e,start", *imports)


def import_library(name, index):
    path = ROOT / f"build/fixtures/imports/{name}-{index}.a"
    if not path.exists():
        scratch = write(path.with_suffix(f".{os.getpid()}.def"), f'LIBRARY "{name}"\nEXPORTS\nwork{index} == work\n')
        subprocess.run(["x86_64-w64-mingw32-dlltool", "-d", scratch, "-l", f"{scratch}.a"], check=True, cwd=path.parent)
        os.replace(f"{scratch}.a", path)
    return path


def python(folder, series="3.12"):
    """What cuwhy reads of a python.org installation. Returns its site-packages."""
    for name in ("python.exe", f"python{series.replace('.', '')}.dll", "vcruntime140.dll"):
        write(folder / name, dll())
    write(folder / "include/patchlevel.h", f'#define PY_VERSION "{series}.4"\n')
    write(folder / "Lib/site-packages/pip/__init__.py")
    return folder / "Lib/site-packages"


def venv(folder, home, version="3.12.4"):
    write(folder / "pyvenv.cfg", f"home = {home}\r\ninclude-system-site-packages = false\r\nversion = {version}\r\n")
    write(folder / "Scripts/python.exe", dll())
    write(folder / "Lib/site-packages/pip/__init__.py")
    return folder / "Lib/site-packages"


def torch(version, targets=None, needs=()):
    package = standins.torch(version, from_pypi=version.endswith("+cpu"))
    package.files |= {
        "torch/_C.cp312-win_amd64.pyd": dll(["torch_python.dll"]),
        "torch/lib/c10.dll": dll(["VCRUNTIME140.dll", *needs]),
        "torch/lib/torch_python.dll": dll(["c10.dll"], content=f"\0{targets or ''}\0".encode()),
    }
    if targets:
        package.files["torch/lib/cublas64_12.dll"] = dll(section=".nv_fatb", content=standins.fatbin(targets))
        package.files["torch/lib/torch_cuda.dll"] = dll(["cublas64_12.dll", "nvcuda.dll"])
    return package


def toolkit(drive, version, *dlls, newest_msvc=1939):
    root = drive / TOOLKITS / f"v{version}"
    write(root / "version.json", f'{{"cuda": {{"version": "{version}.0"}}}}')
    write(root / "include/crt/host_config.h", f"#if _MSC_VER < 1910 || _MSC_VER >= {newest_msvc + 1}\r\n")
    for name in ("nvcc.exe", *dlls):
        write(root / "bin" / name, dll())
    return "C:\\" + str(root.relative_to(drive)).replace("/", "\\")


@contextlib.contextmanager
def wine_prefix(folder):
    """A Windows of its own, whose server is ended afterwards."""
    if not EXE.exists():
        pytest.skip("needs `make windows`")
    variables = {"WINEPREFIX": str(folder), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=d"}
    quietly = {"env": os.environ | variables, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    folder.mkdir(exist_ok=True)
    subprocess.run([need("wineserver"), "--persistent"], check=True, **quietly)
    try:
        # Wine's first start in a new folder fails now and then.
        assert any(subprocess.run([*WINE, "wineboot", "--init"], **quietly).returncode == 0 for _ in range(3))
        yield variables
    finally:
        subprocess.run(["wineserver", "--kill"], **quietly)
        subprocess.run(["wineserver", "--wait"], **quietly)
        shutil.rmtree(folder)


class WineShell(Shell):
    """Its folder is C:\\ゆう た, so that every path has a space and a Japanese name."""

    HOME = "C:\\ゆう た"

    def __init__(self, variables):
        self.drive = ROOT / variables["WINEPREFIX"] / "drive_c"
        self.system = self.drive / "windows/system32"
        for folder in (
            self.drive / "ゆう た",
            self.drive / TOOLKITS,
            self.drive / "Program Files/Microsoft Visual Studio",
        ):
            shutil.rmtree(folder, ignore_errors=True)
        for name in ("nvcuda.dll", "nvml.dll"):
            (self.system / name).unlink(missing_ok=True)
        super().__init__(self.drive / "ゆう た")
        self.home = self.cwd = self.drive / "ゆう た"
        self.env |= variables | {"PATH": "/usr/bin:/bin", "PIP_CONFIG_FILE": "nul"}

    def put_on_path(self, folder):
        self.env["WINEPATH"] = ";".join(filter(None, [folder, self.env.get("WINEPATH")]))

    def add_driver(self, version, cuda, *gpus, folder=None):
        source = (ROOT / "tests/fakes/driver.cpp").read_text()
        flags = ["-std=c++20", "-shared", "-static", "-s", "-DNVML_STATIC_IMPORT", "-DNVML_LIB_EXPORT"]
        for name in ("nvcuda.dll", "nvml.dll"):
            write(
                (folder or self.system) / name,
                compiled(source, MINGW, *flags, "-Wl,--export-all-symbols", f"-I{NVIDIA}/include"),
            )
        self.env |= {"FAKE_GPUS": ";".join(gpus), "FAKE_DRIVER": version, "FAKE_CUDA": str(cuda)}

    def wine(self, *command, **options):
        return self.run(*WINE, *command, **({"input": "", "timeout": 180} | options))

    def cuwhy(self, *arguments, **options):
        return self.wine(EXE, *arguments, check=False, **options)

    def paste(self, script, check=True):
        """cmd reads a file in the system's code page, so the Japanese name reaches it through a variable."""
        self.env["NAME"] = self.home.name
        write(self.home / "typed.bat", f"@echo off\n{script}\n".replace(self.home.name, "%NAME%").replace("\n", "\r\n"))
        return self.wine("cmd", "/c", "typed.bat", check=check)

    @contextlib.contextmanager
    def registry(self, key, **values):
        lines = [f'"{name}"={value}' if name != "default" else f"@={value}" for name, value in values.items()]
        text = "\r\n".join(["Windows Registry Editor Version 5.00", "", f"[{key}]", *lines, ""])
        self.wine("reg", "import", write(self.home / "keys.reg", text.encode("utf-16")).name)
        try:
            yield
        finally:
            self.wine("reg", "delete", key, "/f")
