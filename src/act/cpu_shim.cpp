#include "act/cpu_shim.h"

#include "base/error.h"
#include "base/path.h"

namespace cuwhy::act {

CpuShim::CpuShim() try : folder_(path::join(temporary_place(), "cuwhy-cpu-")) {
    for (const auto& file : shim_files()) folder_.write(file.name, file.text);
} catch (const InputError&) {
    throw InputError(msg("--cpu needs a temporary folder, and cannot write to {folder}. Set TMPDIR",
                         {{"folder", temporary_place()}}));
}

Variables CpuShim::variables(const std::optional<std::string>& python_path) const {
    const bool on_windows = path::is_windows(folder_.path());
    const auto theirs = python_path.value_or("").empty() ? "" : path::list_separator(on_windows) + *python_path;
    // Windows takes an empty variable for none.
    return {{"PYTHONPATH", folder_.path() + theirs}, {"CUDA_VISIBLE_DEVICES", on_windows ? "-1" : ""}};
}

}  // namespace cuwhy::act
