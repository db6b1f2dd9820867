#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/version.h"
#include "model/fact.h"

/// What the dynamic loader would find on this machine, and what each program asks of it.
namespace cuwhy {

/// What the loader reads of a library or a program.
struct SharedObject {
    enum class Form : uint8_t {
        loadable,
        foreign,  // for another processor or word size: the search goes on
        broken,   // not a whole library: the search ends, and fails
    };

    Form form = Form::loadable;
    /// With links followed, so that two paths to one file are equal.
    std::string real_path;
    /// Of a DLL, its file name in small letters.
    std::string soname;
    std::vector<std::string> needed;
    /// Folders with colons between them, as they stand in the file.
    std::optional<std::string> rpath;
    std::optional<std::string> runpath;
    bool avoids_system_folders = false;
    /// Of cuDNN, whose users compare it with their own.
    std::optional<Version> release;
};

/// What is lost when a library does not load, from the most to the least.
enum class Need : uint8_t {
    start,    // the import, or the program
    gpu,      // the GPU: the program goes on with the CPU
    work,     // ordinary work on the GPU
    part,     // some operations
    nothing,  // it was only tried
};

/// One call of dlopen.
struct LoadStep {
    /// Names or paths. The first that is found is taken.
    std::vector<std::string> choices;
    Need need = Need::start;
    /// The file name of the loaded library that calls, whose own search path then counts. Without it, the step is
    /// left out. Empty for the program.
    std::string caller;
    /// It is taken only when an earlier try has failed.
    bool is_fallback = false;
    /// The caller refuses an older release.
    std::optional<Version> least;
    /// The folders that the program has added to the search; and, on Windows, whether PATH is searched too.
    std::vector<std::string> folders;
    bool uses_path = false;
};

/// What one process loads, in order.
struct LoadPlan {
    /// The framework or the package that it belongs to.
    std::string package;
    /// The executable. It may be a script, or empty, where the real one is not known.
    std::string program;
    std::vector<LoadStep> steps;
    /// Of a framework, only CUDA's libraries are judged: its Python code may find the others in ways of its own.
    bool judges_all = false;
    /// The names of others that are: its own files that are gone, and those that it is known to open.
    std::vector<std::string> also_judged;
    /// PyTorch is imported first. These are the CUDA libraries that it has loaded; a bare name is one that it misses.
    bool comes_after_torch = false;
    std::vector<std::string> loaded_before;
};

/// Folders that belong together and that the loader does not search by itself: a toolkit's, or the nvidia-* wheels'.
struct SpareFolders {
    /// Empty for the environment's own.
    std::string toolkit;
    std::vector<std::string> folders;
};

/// How this system's loader is set up.
struct LoaderSetup {
    std::vector<std::string> system_folders;
    /// Those of /etc/ld.so.preload.
    std::vector<std::string> preloads;
    std::string working_folder = "/";
    /// For `$LIB` and `$PLATFORM`.
    std::string lib;
    std::string platform;

    [[nodiscard]] bool is_windows() const;
};

struct Linking {
    LoaderSetup setup;
    std::vector<LoadPlan> plans;
    std::vector<SpareFolders> spares;
    /// False for an unpacked system, whose users may set any library path.
    bool variables_known = true;

    // What was read, so that the loader can be followed again under other variables. What is not here is absent.
    std::map<std::string, Fact<SharedObject>, std::less<>> files;
    std::map<std::string, Fact<std::vector<std::string>>, std::less<>> cache;
    /// Whether each folder that was tried is absent.
    std::map<std::string, bool, std::less<>> absent_folders;
    /// For a user and a provider, by their real paths: the symbols and versions that the second lacks.
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> lacks;
};

/// Why the loader looked in a place.
enum class Via : uint8_t {
    path,
    preload,
    rpath,
    library_path,
    runpath,
    cache,
    system,
    dll_folder,
    system32,
    path_variable
};

/// `LD_LIBRARY_PATH`, `RUNPATH`; empty for a plain path.
std::string name_of(Via via);

/// msvcp140.dll and the others of the Visual C++ Redistributable.
bool is_visual_cpp_runtime(std::string_view file_name);

/// `cublas` for libcublasLt.so.12; empty for a library that is no part of CUDA, or is the driver's.
std::string_view cuda_part_of(std::string_view file_name);

}  // namespace cuwhy
