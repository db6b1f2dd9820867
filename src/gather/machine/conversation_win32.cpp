#include "base/path.h"
#include "base/win32.h"
#include "gather/machine/conversation.h"
#include "host/host.h"

namespace cuwhy::gather {

std::string own_library(DriverApi api) { return library_of(api, true); }

/// Never from the working folder, PATH or beside cuwhy.exe, where a download could have left a DLL of that name.
void* Conversation::open_library(DriverApi api, std::string& why_not) {
    HMODULE library = LoadLibraryExW(win32::wide(own_library(api)).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (library == nullptr) why_not = win32::last_error();
    if (library != nullptr || api != DriverApi::nvml) return library;
    // Older drivers keep NVML beside nvidia-smi.
    const auto older = path::join(live_host()->program_files(), "NVIDIA Corporation/NVSMI/nvml.dll");
    return LoadLibraryExW(win32::file_name(older).c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
}

void* Conversation::symbol(const char* name) const {
    // NOLINTNEXTLINE(*-reinterpret-cast): as GetProcAddress demands
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library_), name));
}

}  // namespace cuwhy::gather
