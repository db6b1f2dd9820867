"""Windows systems, read from Linux with --root."""

import pytest

from support import standins, windows
from support.tools import write

GTX_1060 = ["--gpu", "GTX 1060", "--driver", "581.57"]
RTX_4090 = ["--gpu", "4090", "--driver", "581.57"]
HOME = "Users/ゆう た"
STORE = "PythonSoftwareFoundation.Python.3.12_qbz5n2kfra8p0"


@pytest.fixture
def drive(shell):
    write(shell.home / "c/Windows/System32/KERNEL32.DLL", windows.dll())
    return shell.home / "c"


def check(shell, drive, *arguments):
    return shell.json("--root", drive, *arguments)


@pytest.mark.parametrize("named", ["C:\\ml\\.venv", "/ml/.venv", "c:/ML/.venv", "ml/.venv"])
@pytest.mark.parametrize("whole", [True, False])
def test_old_gpu_and_new_build(shell, drive, named, whole):
    windows.torch("2.9.0+cu130", standins.CU130).unpack(windows.venv(drive / "ml/.venv", "C:\\Python312"))
    report = shell.json(
        "--root", drive if whole else shell.home / "c/ml", "--env", named if whole else ".venv", *GTX_1060
    )
    assert report["facts"]["os"] == {"family": "windows", "arch": "x86_64"}
    assert report.problems == ["gpu-older-than-build"]
    assert "torch\\lib\\torch_python.dll" in [line.get("source") for line in report["findings"][0]["evidence"]]
    program, rest = report.fix["commands"][0].split(" ", 1)
    assert program.lower() == ("c:\\ml" if whole else "c:") + "\\.venv\\scripts\\python.exe"
    assert rest == "-m pip install torch==2.9.0+cu126 --index-url https://download.pytorch.org/whl/cu126"


def python_org(drive):
    return windows.python(drive / HOME / "AppData/Local/Programs/Python/Python312"), []


def user_site(drive):
    windows.python(drive / "Program Files/Python311", "3.11")
    windows.python(drive / "Program Files/Python312")
    return drive / HOME / "AppData/Roaming/Python/Python312/site-packages", []


def store(drive):
    write(drive / HOME / "AppData/Local/Microsoft/WindowsApps/python.exe")
    write(drive / HOME / "AppData/Local/Microsoft/WindowsApps" / STORE / "python.exe")
    return drive / HOME / "AppData/Local/Packages" / STORE / "LocalCache/local-packages/Python312/site-packages", []


def conda(drive):
    write(drive / "miniconda3/envs/lab/conda-meta/history")
    return windows.python(drive / "miniconda3/envs/lab"), ["--env", "C:\\miniconda3\\envs\\lab"]


def embedded(drive):
    write(drive / "ComfyUI/python_embeded/python312._pth", "../ComfyUI\r\npython312.zip\r\n.\r\n\r\nimport site\r\n")
    return windows.python(drive / "ComfyUI/python_embeded"), ["--python", "ComfyUI/python_embeded/python.exe"]


@pytest.mark.parametrize("layout", [python_org, user_site, store, conda, embedded])
def test_each_kind_of_python(shell, drive, layout):
    site, flags = layout(drive)
    windows.torch("2.9.0+cu130", standins.CU130).unpack(site)
    assert check(shell, drive, *flags, *RTX_4090).problems == []
    report = check(shell, drive, *flags, *GTX_1060)
    assert report["facts"]["python"]["version"].startswith("3.12")
    assert report.problems == ["gpu-older-than-build"]
    assert ("--user" in report.fix["commands"][0]) == (layout in (user_site, store))


def test_embedded_python_without_site_sees_no_packages(shell, drive):
    site, flags = embedded(drive)
    windows.torch("2.9.0+cu130", standins.CU130).unpack(site)
    write(drive / "ComfyUI/python_embeded/python312._pth", "python312.zip\n.\n#import site\n")
    assert check(shell, drive, *flags, *GTX_1060).package("torch") is None


def test_embedded_python_reads_the_pth_files_of_a_folder_that_it_lists(shell, drive):
    site, flags = embedded(drive)
    write(drive / "ComfyUI/python_embeded/python312._pth", "python312.zip\n.\nLib\\site-packages\nimport site\n")
    write(site / "shared.pth", "C:\\shared\r\n")
    windows.torch("2.9.0+cu130", standins.CU130).unpack(drive / "shared")
    assert check(shell, drive, *flags, *RTX_4090).package("torch")["location"] == "C:\\shared"


def test_the_stores_advert_is_no_python(shell, drive):
    write(drive / HOME / "AppData/Local/Microsoft/WindowsApps/python.exe")
    assert "python" not in check(shell, drive, *RTX_4090)["facts"]


def test_32_bit_python(shell, drive):
    windows.python(drive / "Python312")
    assert shell.json("pick", "torch", "--root", drive, *RTX_4090).installs
    write(drive / "Python312/python.exe", windows.dll().replace(b"PE\0\0\x64\x86", b"PE\0\0\x4c\x01"))
    assert shell.json("pick", "torch", "--root", drive, *RTX_4090).problems == ["wheel-not-for-python"]


@pytest.mark.parametrize(("name", "version"), [("jaxlib", "0.6.2"), ("tensorflow_intel", "2.18.0")])
def test_frameworks_that_have_no_cuda_there(shell, drive, name, version):
    files = {"jax/__init__.py": "", "jaxlib/__init__.py": ""}
    if name != "jaxlib":
        files = {"tensorflow/__init__.py": "", "tensorflow/python/platform/build_info.py": "is_cuda_build = False"}
        standins.Package("tensorflow", version).unpack(python_org(drive)[0])
    standins.Package(name, version, files).unpack(python_org(drive)[0])
    report = check(shell, drive, *RTX_4090)
    assert (report.problems, report.fix["commands"]) == (["platform-unsupported"], ["wsl --install"])


def test_a_tree_does_not_show_the_gpu(shell, drive):
    windows.torch("2.9.0+cu130", standins.CU130).unpack(python_org(drive)[0])
    report = check(shell, drive)
    assert report.problems == []
    assert "gpus" in [unknown["fact"] for unknown in report["unknown"]]


def test_pypis_torch_has_no_cuda(shell, drive):
    windows.torch("2.9.0+cpu").unpack(python_org(drive)[0])
    assert check(shell, drive, *RTX_4090).problems == ["cpu-only-build"]


def test_missing_runtime_is_named(shell, drive):
    windows.torch("2.9.0+cu130", standins.CU130, needs=["MSVCP140.dll"]).unpack(python_org(drive)[0])
    report = check(shell, drive, *RTX_4090)
    assert report["findings"][0]["summary"] == "PyTorch cannot find MSVCP140.dll"
    assert "Visual C++ Redistributable" in report.fix["summary"]
    write(drive / "Windows/System32/msvcp140.dll", windows.dll())
    assert check(shell, drive, *RTX_4090).problems == []


@pytest.mark.parametrize(("folder", "problems"), [("", []), ("System", []), ("Fonts", ["library-missing"])])
def test_the_search_that_has_path_has_the_windows_folder_too(shell, drive, folder, problems):
    windows.torch("2.9.0+cu130", standins.CU130, needs=["helper.dll"]).unpack(python_org(drive)[0])
    write(drive / "Windows" / folder / "helper.dll", windows.dll())
    assert check(shell, drive, *RTX_4090).problems == problems


@pytest.mark.parametrize(("pattern", "problems"), [("*.dll", ["library-missing"]), ("cudnn*.dll", [])])
def test_a_dll_that_this_torch_does_not_load_may_lack_a_part(shell, drive, pattern, problems):
    site = python_org(drive)[0]
    package = windows.torch("2.9.0+cu130", standins.CU130)
    package.files["torch/__init__.py"] = f'ahead = "{pattern}"\n'
    package.files["torch/lib/spare.dll"] = windows.dll(["helper.dll"])
    package.unpack(site)
    assert check(shell, drive, *RTX_4090).problems == problems
    write(site / "torch/lib/c10.dll", windows.dll(["helper.dll"]))
    assert check(shell, drive, *RTX_4090).problems == ["library-missing"]


def test_part_of_a_tree_is_not_blamed_for_windows_own_dlls(shell, drive):
    windows.torch("2.9.0+cu130", standins.CU130, needs=["MSVCP140.dll"]).unpack(python_org(drive)[0])
    (drive / "Windows/System32/KERNEL32.DLL").unlink()
    assert check(shell, drive, *RTX_4090).problems == []


@pytest.mark.parametrize("content", [None, b"MZ", b"MZ" + bytes(100)])
def test_a_dll_that_is_gone_or_cut_is_installed_again(shell, drive, content):
    site = python_org(drive)[0]
    windows.torch("2.9.0+cu130", standins.CU130).unpack(site)
    (site / "torch/lib/cublas64_12.dll").unlink()
    if content:
        write(site / "torch/lib/cublas64_12.dll", content)
    report = check(shell, drive, *RTX_4090)
    assert "cublas64_12.dll" in report["findings"][0]["summary"]
    assert report.fix["commands"][0].endswith(
        "--force-reinstall --no-deps torch==2.9.0+cu130 --index-url https://download.pytorch.org/whl/cu130"
    )
    by_uv = check(shell, drive, *RTX_4090, "--installer", "uv")
    assert by_uv.fix["commands"][0].endswith("torch==2.9.0+cu130 --index https://download.pytorch.org/whl/cu130")


@pytest.mark.parametrize(("loader", "problems"), [("cuda.pathfinder", []), ("ctypes", ["library-missing"])])
def test_only_a_torch_that_looks_in_wheels_finds_dlls_there(shell, drive, loader, problems):
    site = python_org(drive)[0]
    package = windows.torch("2.9.0+cu130", standins.CU130, needs=["cudart64_13.dll"])
    package.files["torch/__init__.py"] = f"import {loader}\n"
    package.unpack(site)
    write(site / "nvidia/cu13/bin/x86_64/cudart64_13.dll", windows.dll())
    assert check(shell, drive, *RTX_4090).problems == problems


def test_extension_without_code_for_the_gpu(shell, drive):
    site = python_org(drive)[0]
    windows.torch("2.9.0+cu130", standins.CU130).unpack(site)
    code = windows.dll(["c10.dll"], ".nv_fatb", standins.fatbin("sm_80"))
    standins.Package("fast", "1.0", {"fast/__init__.py": "", "fast/_C.pyd": code}).unpack(site)
    assert check(shell, drive, *RTX_4090).problems == []
    assert check(shell, drive, "--gpu", "5090").problems == ["gpu-missing-from-build"]


def test_old_tensorflow_gets_its_toolkit_on_the_path(shell, drive):
    info = "build_info = {'cuda_version': '64_112', 'cudnn_version': '64_8', 'is_cuda_build': True}\n"
    files = {"tensorflow/__init__.py": "", "tensorflow/python/platform/build_info.py": info}
    files["tensorflow/python/_pywrap_tensorflow_internal.pyd"] = windows.dll()
    standins.Package("tensorflow", "2.10.1", files).unpack(windows.python(drive / "Python310", "3.10"))
    names = "cudart64_110 cublas64_11 cublasLt64_11 cufft64_10 curand64_10 cusolver64_11 cusparse64_11 cudnn64_8"
    root = windows.toolkit(drive, "11.2", *(f"{name}.dll" for name in names.split()))
    report = check(shell, drive, *GTX_1060)
    assert report["findings"][0]["summary"] == f"TensorFlow cannot find {names.replace(' ', '.dll, ')}.dll"
    assert report.fix["commands"][-1] == f"$env:PATH = '{root}\\bin;' + $env:PATH"


def test_error_126_in_a_text_alone(shell):
    error = "OSError: [WinError 126] 指定されたモジュールが見つかりません。"
    error += ' Error loading "C:\\a\\torch\\lib\\{}" or one of its dependencies.'
    finding = shell.json("explain", input=error.format("fbgemm.dll"))["findings"][0]
    assert (finding["cause"], finding["certainty"]) == ("library-missing", "likely")
    assert "Visual C++" in finding["fix"]["summary"]
    assert shell.json("explain", input=error.replace("torch", "other").format("fbgemm.dll")).problems == []
