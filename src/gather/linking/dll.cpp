#include "gather/linking/dll.h"

#include <array>

#include "base/path.h"
#include "base/text.h"
#include "binary/pe.h"

namespace cuwhy::gather {
namespace {

std::string windows_folder(const Host& host) { return host.variable("SystemRoot").value_or("C:\\Windows"); }

/// Names that stand for a part of Windows and are no file; runtimes that a manifest finds; the running Python's own.
bool needs_no_search(const std::string& dll) {
    return std::ranges::any_of(std::array{"api-ms-", "ext-ms-", "msvcr80", "msvcp80", "msvcr90", "msvcp90", "python3"},
                               [name = lower(dll)](const char* start) { return name.starts_with(start); });
}

}  // namespace

LoaderSetup windows_loader_setup(const Host& host) {
    return {.system_folders = {path::join(windows_folder(host), "System32")}, .working_folder = host.working_folder()};
}

bool has_system_dlls(const Host& host) {
    return host.exists(path::join(windows_folder(host), "System32/kernel32.dll"));
}

SharedObject read_dll(const Host& host, ByteSource& source, const std::string& path) {
    SharedObject file{.real_path = lower(host.real_path(path).value_or(path)), .soname = lower(path::filename(path))};
    // What Windows' own DLLs and the driver's need is not in doubt.
    if (path::is_inside(path, windows_folder(host)) && cuda_part_of(file.soname).empty()) return file;
    try {
        if (!binary::is_pe(source)) throw_cut_short();
        if (binary::pe_machine(source) != binary::PeMachine::amd64) return {.form = SharedObject::Form::foreign};
        file.needed = binary::pe_imports(source);
        std::erase_if(file.needed, needs_no_search);
    } catch (const Damaged&) {
        file.form = SharedObject::Form::broken;
    }
    return file;
}

}  // namespace cuwhy::gather
