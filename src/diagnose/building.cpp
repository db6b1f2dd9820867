#include "diagnose/building.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/evidence.h"
#include "resolve/devices.h"

namespace cuwhy::diagnose {
namespace {

std::vector<Capability> visible_capabilities(const Situation& situation) {
    auto capabilities = resolve::capabilities_of(resolve::visible_gpus(situation.facts));
    std::ranges::sort(capabilities);
    return capabilities;
}

}  // namespace

const Toolkit* building_toolkit(const Situation& situation) {
    const Toolkit* toolkit = situation.facts.build_tools ? situation.facts.compiling_toolkit() : nullptr;
    return toolkit != nullptr && toolkit->has_nvcc.is(true) && toolkit->version ? toolkit : nullptr;
}

CodeSet listed_targets(const Facts& facts) {
    const auto* list = facts.variable("TORCH_CUDA_ARCH_LIST");
    CodeSet targets;
    for (const auto entry : words(list == nullptr ? std::string_view{} : *list, "; ")) {
        const auto capability = Capability::parse(leading_number(entry));
        if (!capability) return {};
        targets.push_back({.capability = *capability});
        if (entry.ends_with("+PTX")) targets.push_back({Target::Kind::ptx, *capability});
    }
    return targets;
}

std::vector<Capability> building_targets(const Situation& situation) {
    const auto* list = situation.facts.variable("TORCH_CUDA_ARCH_LIST");
    if (list == nullptr || list->empty() || *list == "native") return visible_capabilities(situation);
    std::vector<Capability> capabilities;
    for (const auto& target : listed_targets(situation.facts)) add_once(capabilities, target.capability);
    return capabilities;
}

std::string arch_list(const Situation& situation) {
    std::vector<std::string> names;
    for (const auto capability : visible_capabilities(situation)) names.push_back(capability.text());
    return join(names, ";");
}

bool is_visible(const Situation& situation, Capability capability) {
    return includes(visible_capabilities(situation), capability);
}

Evidence toolkit_evidence(const Toolkit& toolkit) {
    std::string chosen_by = toolkit.is_default ? "/usr/local/cuda" : "";
    if (toolkit.on_path) chosen_by = "PATH";
    if (toolkit.is_home) chosen_by = path::is_windows(toolkit.path) ? "CUDA_HOME, CUDA_PATH" : "CUDA_HOME";
    return {msg("Toolkit"), verbatim(toolkit.version.value_or().text() + ", " + toolkit.path), chosen_by};
}

}  // namespace cuwhy::diagnose
