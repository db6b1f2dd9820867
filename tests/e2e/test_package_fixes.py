"""The fixes for packages that have no reader of their own."""

import pytest

from support.linking import rpath, shared
from support.standins import CU126, CU130, Package, companion, fatbin, library, torch


@pytest.fixture
def site(shell):
    shell.add_uv()
    return shell.activate()


def fix_on(shell, gpu="3090", driver="580.65.06"):
    return shell.json("--gpu", gpu, "--driver", driver).fix


def compiled(name, version, needs=(), targets=CU126, requires=()):
    folder = name.replace("-", "_")
    code = library(content=fatbin(targets), needs=needs)
    return Package(name, version, {f"{folder}/__init__.py": "", f"{folder}/_C.abi3.so": code}, requires)


def test_a_missing_library_gets_its_wheel_and_the_way_to_it(shell, site):
    compiled("ripple-gpu", "1.0", ["libcublas.so.12"]).unpack(site)
    fix = fix_on(shell)
    install, export = fix["commands"]
    assert install.endswith(" nvidia-cublas-cu12")
    assert fix["confirm"] == "cuwhy check"

    cublas = shared(shell.home / "libcublas.so.12").read_bytes()
    Package("nvidia-cublas-cu12", "12.8.4.1", {"nvidia/cublas/lib/libcublas.so.12": cublas}).unpack(site)
    assert shell.json("--gpu", "3090", "--driver", "580").problems == ["library-missing"]
    shell.follow({"commands": [export]})
    assert shell.json("--gpu", "3090", "--driver", "580").problems == []


def test_one_that_looks_in_the_wheels_gets_only_the_release_that_it_requires(shell, site):
    code = shared(shell.home / "_C.so", needs=["libcublas.so.12"], flags=rpath("$ORIGIN/../nvidia/cublas/lib"))
    files = {"ripple/__init__.py": "", "ripple/_C.so": code.read_bytes()}
    Package("ripple-gpu", "1.0", files, ["nvidia-cublas-cu12==12.6.4.1"]).unpack(site)
    (install,) = fix_on(shell)["commands"]
    assert install.endswith((" nvidia-cublas-cu12==12.6.4.1", " ripple-gpu==1.0"))


def test_no_install_is_invented_for_a_package_without_rows(shell, site):
    compiled("ripple-gpu", "1.0", targets="sm_80 sm_90").unpack(site)
    fix = fix_on(shell, "GTX 1060")
    assert not fix.get("commands")
    assert "sm_61" in " ".join(fix["remarks"])


def test_another_distribution_takes_the_place_of_one_for_a_newer_cuda(shell, site):
    compiled("cudf-cu13", "26.10.0", requires=["libcudf-cu13"], targets=CU130).unpack(site)
    compiled("libcudf-cu13", "26.10.0", targets=CU130).unpack(site)
    fix = fix_on(shell, driver="570.86.10")
    assert fix["install"][0]["package"] == "cudf-cu12"
    assert " cudf-cu13 libcudf-cu13" in next(line for line in fix["commands"] if "uninstall" in line)
    assert fix["confirm"] == "cuwhy probe --framework"


def test_what_came_with_an_application_goes_with_it(shell, site):
    torch("2.14.0+cu130", CU130).unpack(site)
    needs = ["libc10.so", "libcudart.so.13"]
    compiled("vllm", "0.35.0", needs, CU130, ["torch==2.14.0", "its-kernels==1.0"]).unpack(site)
    for name in ("its-kernels", "my-kernels"):
        compiled(name, "1.0", needs, CU130).unpack(site)
    fix = shell.json("--gpu", "3090", "--driver", "570.86.10").finding("driver-too-old")["fix"]
    assert {"package": "vllm", "version": "0.19.1"} in fix["install"]
    assert next(line for line in fix["commands"] if "uninstall" in line).endswith(" its-kernels")
    assert any("may need installing again: my-kernels." in remark for remark in fix["remarks"])


def test_a_release_past_the_catalog_gets_the_set_that_its_metadata_pins(shell, site):
    torch("2.10.0+cu128", CU130, from_pypi=True).unpack(site)
    companion("torchvision", "0.29.2+cu132", from_pypi=True).unpack(site)
    pins = ["torch==2.14.0", "torchvision==0.29.2"]
    compiled("vllm", "0.99.0", ["libc10.so", "libcudart.so.13"], CU130, pins).unpack(site)
    report = shell.json("--gpu", "3090", "--driver", "580.65.06")
    fixes = [finding["fix"] for finding in report["findings"] if finding["cause"] == "package-cuda-mismatch"]
    assert fixes
    for fix in fixes:
        assert fix["commands"][0].endswith(" torch==2.14.0 torchvision==0.29.2 vllm==0.99.0")


def test_an_extension_whose_metadata_is_silent_follows_by_its_rows(shell, site):
    torch("2.6.0+cu124", "sm_80 sm_90").unpack(site)
    compiled("torchcodec", "0.2.1", ["libc10.so"], "sm_80 compute_90").unpack(site)
    installs = {item["package"]: item["version"] for item in fix_on(shell, "5090")["install"]}
    assert installs["torch"] == "2.7.1"
    assert installs["torchcodec"] == "0.3.0"
