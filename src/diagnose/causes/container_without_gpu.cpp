#include "base/text.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose::causes {
namespace {

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    // A container sees the host's kernel, and so its module, even when it was given nothing of the driver.
    const bool host_has_driver = facts.driver.kernel_module || facts.system.os.is(Os::wsl);
    if (!facts.system.container || !host_has_driver || facts.driver.libcuda.outcome != DriverCall::Outcome::no_library)
        return {};
    Finding finding{.certainty = Certainty::likely,
                    .summary = msg("this container was started without the GPU"),
                    .evidence = all_gpus_evidence(situation)};
    finding.evidence.push_back(call_evidence(facts.driver.libcuda, "libcuda.so.1"));
    finding.explanation = {msg("Do not install a driver inside the container. It must come from the host.")};
    finding.fix = Fix{.summary = msg("start the container again with the GPU"),
                      .remarks = {msg("Add --gpus all to docker run, --device nvidia.com/gpu=all to podman run, or "
                                      "--nv to apptainer. In Kubernetes, ask for nvidia.com/gpu."),
                                  msg("Docker and Podman need the NVIDIA Container Toolkit on the host.")}};
    return {finding};
}

}  // namespace

Cause container_without_gpu() {
    return {
        .id = "container-without-gpu",
        .stage = Stage::hardware,
        .title = msg("the container was not given the GPU"),
        .meaning = msg("A container gets the GPU and the driver's libraries from the host, and only when it is started "
                       "with an option that asks for them."),
        .signs = msg("nvidia-smi works on the host, and is missing or fails in the container."),
        .cure = msg("Start it with --gpus all, or your tool's equivalent. The host needs the NVIDIA Container Toolkit. "
                    "Install no driver in the container."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes
