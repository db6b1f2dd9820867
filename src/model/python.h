#pragma once

#include <cstdint>

#include "model/code.h"
#include "model/fact.h"
#include "model/framework.h"
#include "model/installed.h"

namespace cuwhy {

enum class Installer : uint8_t { pip, uv, conda, poetry };

/// A project whose lock file owns the environment: its tool undoes any install that the project does not list.
struct Project {
    enum class Tool : uint8_t { uv, poetry, pixi };

    Tool tool = Tool::uv;
    std::string folder;
    /// The names of the package indexes that its pyproject.toml declares.
    std::vector<std::string> indexes;
    /// UV_DEFAULT_INDEX is set. Its value is not kept, as it may hold a password.
    bool has_index_variable = false;
};

struct Python {
    enum class Kind : uint8_t { standalone, venv, conda };

    std::string executable;
    Fact<Version> version;
    bool free_threaded = false;
    bool is_32_bit = false;
    Kind kind = Kind::standalone;
    std::string prefix;
    /// Where it looks for packages, in its own order.
    std::vector<std::string> search_path;
    bool has_pip = true;
    bool made_by_uv = false;
    /// The system forbids pip to change it (PEP 668).
    bool externally_managed = false;
    /// conda, mamba or micromamba: the one that last changed a conda environment.
    std::string conda_tool;
    std::optional<Project> project;
    /// The C compiler that Triton would start, and Python.h. They are looked for only where a package needs them.
    Fact<std::string> c_compiler;
    Fact<std::string> header;
};

/// Another interpreter on the same machine.
struct OtherPython {
    std::string executable;
    /// The `pip` of this shell, when it installs into this interpreter.
    std::string pip;
    Fact<Version> torch;
};

struct Library {
    std::string path;
    Fact<GpuCode> code;
};

/// A compiled file of an extension, and what it takes from PyTorch that the installed one does not have.
struct UnresolvedFile {
    std::string path;
    std::vector<std::string> symbols;
};

enum class Backend : uint8_t { cpu, cuda, rocm, xpu };

/// What put a package on the search path.
enum class Site : uint8_t { own, user, inherited, python_path, editable };

struct Package {
    /// As an installer spells it, normalised: `torch`, `nvidia-cudnn-cu12`.
    std::string name;
    /// Set for what was read on a machine. Of a text's packages, only torch is judged.
    Framework framework = Framework::none;
    /// What the package says of itself, local tag included.
    Fact<Version> version;
    /// What an installer believes is there. PyPI's `2.7.1` calls itself `2.7.1+cu126`.
    std::string recorded_version;
    Fact<Backend> backend;
    Fact<Version> cuda;
    Fact<Version> cudnn;
    /// The architectures that all of its own kernels were compiled for.
    Fact<CodeSet> targets;
    /// A framework's cuBLAS, or an extension's compiled files.
    std::vector<Library> libraries;
    /// It is compiled against PyTorch.
    bool extends_torch = false;
    Fact<VersionRange> needs_torch;
    std::vector<UnresolvedFile> unresolved;
    /// It takes from PyTorch only the interface that later releases keep.
    bool has_stable_abi = false;

    /// It is no framework, and uses the GPU by its own files, or by its file in data/packages/.
    bool is_gpu_package = false;
    /// It does not load without the runtime or the cuBLAS of its `cuda`, which it does not bring along.
    bool links_cuda = false;
    /// Its Python code looks for CUDA's libraries in the nvidia-* wheels.
    bool finds_wheels = false;
    /// What it asks of other GPU packages than PyTorch, whether that is met or not.
    Dependences requirements;
    /// The installed packages that require it.
    std::vector<std::string> needed_by;
    /// Asked of an installer, this brings its CUDA libraries as nvidia-* wheels: `NAME[cuda12]==0.6.2`.
    std::string with_libraries;
    /// Of a wheel: the libraries that its record lists, and that are gone or are not of its size.
    std::vector<std::string> spoiled_files;
    /// Another distribution that writes the same files.
    std::string overwritten_by;
    /// The ptxas and libdevice that came with it or beside it, for compiling kernels as it runs.
    bool has_xla_tools = false;

    std::string folder;  // the entry of the search path that has it
    Site site = Site::own;
    std::optional<Installer> installer;
    std::string conda_build;
    std::string conda_channel;

    [[nodiscard]] bool is_framework() const { return framework != Framework::none || name == "torch"; }
    /// It is judged by itself against the GPUs, the driver and the loader.
    [[nodiscard]] bool has_view() const { return is_framework() || is_gpu_package; }
    [[nodiscard]] bool runs_on_torch() const { return extends_torch || needs_torch; }
    /// All that any of its libraries has. Nothing if one could not be read: that one might have fitted.
    [[nodiscard]] CodeSet targets_of_libraries() const;
    /// `cu126`, `cpu`, `rocm6.2`; empty where the version does not say.
    [[nodiscard]] std::string variant() const;
    /// `2.9.0+cu126`; empty when it is not known.
    [[nodiscard]] std::string version_text() const { return version ? version->full_text() : ""; }
};

/// The CUDA release that a tag such as `cu126` or `cuda129` stands for.
std::optional<Version> cuda_of_variant(std::string_view variant);
/// `cu126` for 12.6.
std::string variant_of_cuda(const Version& cuda);

/// A package's name as installers compare it (PEP 503).
std::string normal_package_name(std::string_view name);

}  // namespace cuwhy
