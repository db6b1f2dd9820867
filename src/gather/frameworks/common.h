#pragma once

#include "gather/frameworks/readers.h"

/// What several frameworks' readers do alike.
namespace cuwhy::gather {

/// The distributions that have put files where this module is, and whose names start so.
std::vector<const Distribution*> records_of(const Inventory& inventory, const SearchPath::Module& module,
                                            std::initializer_list<std::string_view> prefixes);

/// Its name, version, place and installer.
Package package_of(const Inventory& inventory, Framework framework, const SearchPath::Module& module,
                   const Distribution& record);

/// The extension module whose name starts so: a .so, or a .pyd.
std::string module_like(const Host& host, const std::string& folder, std::string_view start);

/// The wheels' copies of a library, in the order in which the frameworks look: nvidia/PART/lib, then nvidia/cu13/lib.
std::vector<std::string> wheel_copies(const Inventory& inventory, std::string_view part, int cuda_major,
                                      std::string_view start);

/// `libcufft.so.11` or `cufft64_11.dll` for cufft and CUDA 12; empty where the catalog does not say.
std::string library_name(const Host& host, const catalog::Catalog& catalog, const std::string& part,
                         const Version& cuda);

/// A load on Windows, with the folders that this Python adds by itself. From 3.8 on, an import does not search PATH.
LoadStep dll_step(const Inventory& inventory, std::string file, Need need, bool uses_path,
                  std::vector<std::string> folders = {});

/// The folders of a toolkit or a wheel on Windows that have its DLLs.
std::vector<std::string> dll_folders_under(const Host& host, const std::vector<std::string>& roots);
/// Where NVIDIA's `cuda.pathfinder` looks on Windows, besides PATH: in the wheels, then in the toolkit.
std::vector<std::string> pathfinder_folders(const Inventory& inventory);

/// cuDNN's main library passes all work to this one, which it opens itself, and which has the release.
LoadStep cudnn_core_step(const Version& least, Need need);

/// The oldest cuDNN that these requirements allow.
std::optional<Version> least_cudnn(const std::vector<Requirement>& requirements);

/// The version of the cuDNN wheel for this CUDA.
Fact<Version> installed_cudnn(const Inventory& inventory, const Version& cuda);

/// Whether a wheel has brought ptxas and libdevice.
bool has_xla_tools(const Inventory& inventory);

}  // namespace cuwhy::gather
