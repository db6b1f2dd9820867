#pragma once

#include <string>
#include <vector>

#include "gather/python/inventory.h"

namespace cuwhy::gather {

/// A library or an extension module of a package, as far as its headers tell.
struct CompiledFile {
    std::string path;
    uint64_t size = 0;
    /// Unknown for one that is damaged or may not be read; absent for one that is gone.
    Fact<std::vector<std::string>> needed;
    bool has_gpu_code = false;

    /// It has kernels, or links to CUDA or to the driver.
    [[nodiscard]] bool uses_gpu() const;
    [[nodiscard]] bool links_to_torch() const;
    /// One of NVIDIA's libraries, which the wheel has brought along.
    [[nodiscard]] bool is_bundled() const;
};

using CompiledFiles = std::vector<CompiledFile>;

/// The libraries in a folder, and so many levels below it.
std::vector<std::string> libraries_in(const Host& host, const std::string& folder, int depth);
/// Linker scripts and the libraries of other systems are left out.
CompiledFiles read_compiled_files(const Host& host, const std::vector<std::string>& paths);
/// Those of its record, without tests, examples and stubs. GPU code is large, so of more than `most` the largest do.
CompiledFiles compiled_files_of(const Inventory& inventory, const Distribution& distribution, size_t most);

/// Adds the files that have GPU code, or might have had.
void add_libraries(const Host& host, const CompiledFiles& files, Package& package);

/// The CUDA libraries that these files name among their strings, with a number: what they may dlopen. At most
/// `budget` bytes are searched.
std::vector<std::string> cuda_libraries_named_in(const Host& host, const CompiledFiles& files, uint64_t budget);

/// The CUDA release that the name of a runtime or of cuBLAS shows, even under the hash that a wheel has given it.
std::optional<Version> cuda_shown_by(const std::string& library);

}  // namespace cuwhy::gather
