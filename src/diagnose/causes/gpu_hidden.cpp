#include "base/text.h"
#include "diagnose/commands.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "diagnose/jobs.h"
#include "resolve/devices.h"

namespace cuwhy::diagnose::causes::gpu_hidden {
namespace {

Evidence variable_evidence(const std::string& name, const Facts& facts) {
    return {msg("Variable"), verbatim(name + "=\"" + *facts.variable(name) + "\""), ""};
}

/// A scheduler can also hide the devices themselves from a job.
bool is_job_without_gpu(const Situation& situation) {
    const auto job = job_of(situation.facts);
    return job && !job->has_gpus && situation.facts.driver.kernel_module && was_refused_every_gpu(situation);
}

/// What else the variables may get wrong, while the list still names a GPU.
Findings lesser_mistakes(const Situation& situation) {
    const Facts& facts = situation.facts;
    if (is_job_without_gpu(situation)) {
        const Job job = *job_of(facts);
        return {{.certainty = Certainty::likely,
                 .summary =
                     msg("this {scheduler} job asked for no GPU, so it is shown none", {{"scheduler", job.scheduler}}),
                 .evidence = {variable_evidence(job.variable, facts), call_evidence(facts.driver.libcuda)},
                 .fix = job.ask_for_a_gpu()}};
    }
    const auto* order = facts.variable("CUDA_DEVICE_ORDER");
    if (order != nullptr && *order != "PCI_BUS_ID" && *order != "FASTEST_FIRST" && driver_failed(situation) &&
        situation.saw("bad-ordinal") != nullptr) {
        return {{.summary = msg("CUDA_DEVICE_ORDER has a value that the driver does not know"),
                 .evidence = {variable_evidence("CUDA_DEVICE_ORDER", facts)},
                 .fix = Fix{.summary = msg("number the GPUs as nvidia-smi does"),
                            .commands = {{Command::Kind::set, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}}}}};
    }
    const auto ignored = resolve::ignored_devices(facts);
    if (ignored.empty() || !situation.driver_works()) return {};
    return {{.severity = Severity::note,
             .summary = msg("CUDA_VISIBLE_DEVICES is read only up to \"{rest}\", which names no GPU here",
                            {{"rest", ignored}})}};
}

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    const auto* list = facts.variable("CUDA_VISIBLE_DEVICES");
    if (!facts.gpus) return {};
    if (list == nullptr || !situation.gpus.empty()) return lesser_mistakes(situation);
    Finding finding{.summary = msg("CUDA_VISIBLE_DEVICES hides every GPU"), .evidence = all_gpus_evidence(situation)};
    finding.evidence.push_back(variable_evidence("CUDA_VISIBLE_DEVICES", facts));
    finding.explanation = {
        msg("It must list GPUs by their numbers, from 0, or by their UUIDs. nvidia-smi ignores it, and so still shows "
            "the GPU.")};
    if (const auto bare = trim(*list, "\"'"); bare != *list && !bare.empty()) {
        finding.explanation = {msg("The quotes have become a part of the value, and the driver does not remove them.")};
        if (std::ranges::all_of(bare, [](char c) { return is_alphanumeric(c) || c == ',' || c == '-'; }))
            finding.fix = show_only({std::string(bare)}, msg("set it again, without the quotes"));
    } else if (const auto job = job_of(facts)) {
        finding.fix = job->ask_for_a_gpu();
    }
    return {finding};
}

/// How surely this value leaves no GPU.
int odds_of_hiding(const std::string& value, const Situation& situation) {
    const auto first = before(value, ",");
    if (first.starts_with("GPU-") || first.starts_with("MIG-")) return 30;
    const auto index = to_int(trim(first));
    if (!index) return value.empty() || value.starts_with('-') || value == "all" || value == "none" ? 90 : 30;
    if (*index == 0) return 0;
    return situation.gpus.size() > static_cast<size_t>(*index) ? 20 : 75;
}

void interpret(const Situation& situation, const Symptom& symptom, Finding& finding) {
    const bool might_be = symptom.id == "no-device" && driver_lists_gpu(situation);
    finding.odds = might_be ? 40 : std::min(finding.odds, 15);
    finding.summary = msg("CUDA_VISIBLE_DEVICES hides every GPU");
    for (const auto& setting : situation.symptoms) {
        const int odds = setting.id == "devices-variable" ? odds_of_hiding(setting.value("value"), situation) : 0;
        if (odds <= finding.odds) continue;
        finding.odds = symptom.id == "bad-ordinal" && odds < 90 ? 0 : odds;
        finding.evidence.resize(1);
        finding.evidence.push_back({msg("Variable"), verbatim(setting.text), setting.source});
    }
    finding.explanation = {
        msg("GPUs are numbered from 0. An empty value, -1, or the number of a GPU that is not there leaves none. "
            "nvidia-smi ignores the variable.")};
    finding.fix = Fix{.summary = msg("remove the variable, or set it to 0"),
                      .commands = {{Command::Kind::unset, {"CUDA_VISIBLE_DEVICES"}}},
                      .remarks = {msg("Look for it in the program too, as os.environ[\"CUDA_VISIBLE_DEVICES\"]. Inside "
                                      "a cluster job, ask for a GPU instead.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "gpu-hidden",
        .stage = Stage::devices,
        .shown_by = {{"no-device", 15}, {"init-failed", 0}, {"gpu-not-seen", 0}, {"bad-ordinal", 0}},
        .title = msg("a variable hides every GPU"),
        .meaning = msg("CUDA_VISIBLE_DEVICES lists the GPUs that a program may see. The list ends at the first entry "
                       "that names no GPU, so an empty value, -1, \"all\" or too high a number leaves none."),
        .signs = msg("\"No CUDA GPUs are available\" or CUDA_ERROR_NO_DEVICE, while nvidia-smi shows the GPU."),
        .cure = msg("Remove the variable, or set it to 0. Look for it in your shell's start-up file, and in the "
                    "program (os.environ)."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::gpu_hidden
