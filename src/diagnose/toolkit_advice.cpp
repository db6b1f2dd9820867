#include "diagnose/toolkit_advice.h"

#include "diagnose/context.h"

namespace cuwhy::diagnose {

Fix get_toolkit(const Situation& situation, const std::optional<Version>& cuda) {
    const std::vector<Argument> names{{"cuda", cuda.value_or(Version{}).text()}};
    Fix fix{.summary = cuda ? msg("install the CUDA {cuda} Toolkit, and point CUDA_HOME at it", names)
                            : msg("install the CUDA Toolkit of the same version as your framework's CUDA, and point "
                                  "CUDA_HOME at it")};
    if (situation.facts.system.container)
        fix.remarks.push_back(msg("In a container, start from an image whose tag has \"devel\"."));
    // conda-forge has whole toolkits from CUDA 12 on.
    if (cuda >= Version{12})
        fix.remarks.push_back(msg("Without an administrator: conda install -c conda-forge cuda-toolkit={cuda}", names));
    fix.remarks.push_back(
        msg("All releases are at https://developer.nvidia.com/cuda-toolkit-archive. Several can be installed side by "
            "side. Leave out the driver that the installer offers."));
    if (cuda && !situation.facts.system.os.is(Os::windows)) {
        const auto home = "/usr/local/cuda-" + cuda->text();
        fix.commands = {{Command::Kind::set, {"CUDA_HOME", home}}, {Command::Kind::prepend, {"PATH", home + "/bin"}}};
        fix.remarks.insert(fix.remarks.begin(), msg("Those lines select it, once it is installed in its usual place."));
    }
    return fix;
}

std::optional<Capability> refused_architecture(const Situation& situation, const Symptom& symptom) {
    const auto named = symptom.value("target");
    if (const auto dotted = Capability::parse(named)) return dotted;
    if (const auto target = Target::parse("sm_" + named)) return target->capability;
    const Gpu* gpu = known_gpu(situation);
    return gpu == nullptr ? std::nullopt : gpu->capability.value();
}

std::optional<Version> toolkit_in_use(const Situation& situation) {
    return situation.facts.toolkits.empty() ? std::nullopt : situation.facts.toolkits.front().version.value();
}

}  // namespace cuwhy::diagnose
