#include "diagnose/building.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/evidence.h"
#include "resolve/devices.h"

namespace cuwhy::diagnose {
namespace {

std::vector<Capability> visible_capabilities(const Situation& situation) {
    auto capabilities = resolve::capabilities_of(resolve::visible_gpus(situation.facts));
    std::ranges::sort(capabilities);
    return capabilities;
}

/// The search has not tried it, so `fix` does not run it.
Fix with_pip(const Situation& situation, Message summary, std::vector<std::string> arguments) {
    auto line = pip_words(Installer::pip, situation.facts.python.value_or().executable, "install");
    append(line, std::move(arguments));
    Fix fix{.summary = std::move(summary), .commands = {Command::of(std::move(line))}};
    fix.has_written_commands = true;
    return fix;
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

Fix rebuild(const Situation& situation, const std::string& package) {
    auto summary = package.empty() ? msg("compile the extension again, for this PyTorch")
                                   : msg("compile {package} again, for this PyTorch", {{"package", package}});
    Fix fix = with_pip(
        situation, std::move(summary),
        {"--no-build-isolation", "--no-cache-dir", "--force-reinstall", "--no-deps", package.empty() ? "." : package});
    if (const auto* file = situation.catalog.package(normal_package_name(package))) {
        for (const auto& [name, value] : file->rebuild_variables) {
            // Those that name the GPU only save time.
            if (!contains(value, "{")) fix.commands.insert(fix.commands.end() - 1, {Command::Kind::set, {name, value}});
        }
    }
    return fix;
}

Fix install_alone(const Situation& situation, const std::string& requirement) {
    return with_pip(situation, msg("install {package}, and leave PyTorch as it is", {{"package", requirement}}),
                    {"--no-deps", requirement});
}

Fix reinstall(const Situation& situation, const std::string& package) {
    return with_pip(
        situation,
        msg("install {package} again, together with the PyTorch that it was built for", {{"package", package}}),
        {"--force-reinstall", package});
}

Evidence toolkit_evidence(const Toolkit& toolkit) {
    std::string chosen_by = toolkit.is_default ? "/usr/local/cuda" : "";
    if (toolkit.on_path) chosen_by = "PATH";
    if (toolkit.is_home) chosen_by = path::is_windows(toolkit.path) ? "CUDA_HOME, CUDA_PATH" : "CUDA_HOME";
    return {msg("Toolkit"), verbatim(toolkit.version.value_or().text() + ", " + toolkit.path), chosen_by};
}

}  // namespace cuwhy::diagnose
