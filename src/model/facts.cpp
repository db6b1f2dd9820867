#include "model/facts.h"

#include <algorithm>

namespace cuwhy {

const Package* Facts::package(std::string_view name) const {
    if (!packages) return nullptr;
    const auto found = std::ranges::find(*packages, name, &Package::name);
    return found == packages->end() ? nullptr : &*found;
}

const Symptom* Facts::saw(std::string_view id) const {
    const auto found = std::ranges::find(symptoms, id, &Symptom::id);
    return found == symptoms.end() ? nullptr : &*found;
}

const std::string* Facts::variable(std::string_view name) const {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : &found->second;
}

std::optional<Version> Facts::python_version() const { return python ? python->version.value() : std::nullopt; }

const Toolkit* Facts::compiling_toolkit() const {
    const auto is_set = [&](std::string_view name) { return variable(name) != nullptr && !variable(name)->empty(); };
    for (const auto choice : {&Toolkit::is_home, &Toolkit::on_path, &Toolkit::is_default}) {
        const auto found = std::ranges::find_if(toolkits, choice);
        if (found != toolkits.end()) return &*found;
        // A variable that leads nowhere is not passed over.
        if (is_set("CUDA_HOME") || is_set("CUDA_PATH")) break;
    }
    return nullptr;
}

}  // namespace cuwhy
