#include "act/cpu_shim.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "terminal/terminal.h"

namespace cuwhy::act {

namespace {

constexpr const char* kPreloadName = "libcuwhy-files.so";
/// See MarkPath in preload/store.h.
constexpr size_t kLongestStore = 450;

}  // namespace

CpuShim::CpuShim() try : folder_(path::join(temporary_place(), "cuwhy-cpu-")) {
    for (const auto& file : shim_files()) write_file(path::join(folder_.path(), file.name), file.text);
    write_file(path::join(folder_.path(), kPreloadName), preload_library());
    make_folder(store());
} catch (const InputError&) {
    throw InputError(msg("--cpu needs a temporary folder, and cannot write to {folder}. Set TMPDIR",
                         {{"folder", temporary_place()}}));
}

std::string CpuShim::store() const { return path::join(folder_.path(), "store"); }

Variables CpuShim::variables(const Host& host) const {
    const auto first_in = [&](const char* variable, const std::string& entry) {
        const auto theirs = host.variable(variable).value_or("");
        return theirs.empty() ? entry : entry + path::list_separator(host.is_windows()) + theirs;
    };
    // Windows takes an empty variable for none.
    Variables variables{{"PYTHONPATH", first_in("PYTHONPATH", folder_.path())},
                        {"CUDA_VISIBLE_DEVICES", host.is_windows() ? "-1" : ""},
                        {"CUWHY_CPU_STORE", store()}};
    // The loader splits its list at spaces too.
    if (!preload_library().empty() && !contains(folder_.path(), " ") && store().size() <= kLongestStore)
        variables["LD_PRELOAD"] = first_in("LD_PRELOAD", path::join(folder_.path(), kPreloadName));
    return variables;
}

}  // namespace cuwhy::act
