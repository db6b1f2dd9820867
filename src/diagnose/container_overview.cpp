#include "diagnose/container_overview.h"

#include "base/text.h"
#include "diagnose/container_ways.h"

namespace cuwhy::diagnose {

std::vector<Evidence> container_toolkit_evidence(const ContainerToolkit& toolkit) {
    if (!toolkit.has_ctk && !toolkit.has_hook) return {};
    const auto name = "NVIDIA Container Toolkit " + toolkit.version.value_or().text();
    return {{msg("Toolkit"), verbatim(trim(name)), toolkit.version.source()}};
}

Evidence engine_evidence(const ContainerEngine& engine) {
    return {msg("Engine"), verbatim(engine_name(engine)), engine.program};
}

void describe_container_host(const Facts& facts, const ContainerHost& host, CheckAnswer& answer) {
    std::vector<std::string> ready;
    bool is_in_doubt = !facts.gpus || !facts.driver.version || !unknowns({.container_host = host}).empty();
    for (const auto& engine : host.engines) {
        const auto ways = ways_of(engine, facts, host);
        const auto& way = best_way(ways);
        answer.overview.push_back(engine_evidence(engine));
        if (engine.form != ContainerEngine::Form::elsewhere)
            answer.container_starts.push_back(start_command(engine, way, host));
        if (way.is_open() && !way.is_in_doubt) ready.push_back(engine_name(engine));
        is_in_doubt = is_in_doubt || (way.is_open() && way.is_in_doubt);
    }
    append(answer.overview, container_toolkit_evidence(host.toolkit));
    for (const auto& spec : host.specs.value_or()) {
        if (spec.content)
            answer.overview.push_back({verbatim("CDI"), verbatim("nvidia.com/gpu=" + spec.content->device), spec.file});
    }
    answer.confirmed = !ready.empty() && !is_in_doubt;
    answer.verdict = answer.confirmed ? msg("the driver and the settings let {engine} give a container the GPU",
                                            {{"engine", join(ready, ", ")}})
                                      : msg("but not everything could be checked");
    if (host.engines.empty()) answer.verdict = msg("but there is no Docker, Podman, containerd or Apptainer here");
}

}  // namespace cuwhy::diagnose
