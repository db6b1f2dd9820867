#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/symptoms.h"

namespace cuwhy::diagnose::causes::harmless_message {
namespace {

Findings detect(const Situation& situation) {
    const std::vector<std::pair<std::string_view, Message>> messages{
        {"harmless-numa", msg("the lines about NUMA nodes are harmless")},
        {"harmless-factory", msg("\"Unable to register ... factory\" is harmless: working installs print it too")},
        {"harmless-tensorrt", msg("the warning about TensorRT is harmless, unless you use TensorRT")},
        {"harmless-processor", msg("the lines about CPU instructions are harmless")},
        {"harmless-early-search",
         msg("TensorFlow looks for CUDA once at import; what counts is whether it lists a GPU later")},
        {"harmless-minor-version", msg("a difference in the second number of the CUDA version is harmless")},
        {"harmless-parallel-compile",
         msg("the warning about parallel compilation is harmless: compiling only takes longer")},
        {"harmless-allocator", msg("this allocator's warning is harmless: it only had to take a slower way")},
        {"harmless-image-extension", msg("this warning matters only if you use torchvision.io")},
        {"harmless-attention", msg("this warning is harmless: PyTorch takes another way")}};
    Findings findings;
    const auto note = [&](const Symptom& symptom, const Message& words) {
        findings.push_back({.severity = Severity::note,
                            .summary = words,
                            .evidence = {symptom_evidence(symptom)},
                            .symptom = symptom.id,
                            .line = symptom.line});
    };
    for (const auto& [id, words] : messages) {
        if (const Symptom* symptom = situation.saw(id)) note(*symptom, words);
    }
    const Symptom* range = situation.saw("capability-range");
    const Gpu* gpu = known_gpu(situation);
    const auto most = range == nullptr ? std::nullopt : Capability::parse(range->value("most"));
    if (most && gpu != nullptr && gpu->capability->generation() == most->generation()) {
        note(*range, msg("this warning is harmless: code for {most} runs on {gpu}",
                         {{"most", most->text()}, {"gpu", gpu->capability->text()}}));
    }
    const Symptom* banner = situation.saw("container-banner");
    if (banner != nullptr && situation.saw("gpus-flag") != nullptr && situation.facts.system.os.is(Os::wsl)) {
        note(*banner, msg("under WSL this banner is wrong in older images: their check does not know the driver"));
    }
    return findings;
}

}  // namespace

Cause cause() {
    return {
        .id = "harmless-message",
        .title = msg("a message that looks bad, and is not"),
        .meaning = msg("Frameworks print these on machines that work, some of them in red."),
        .signs = msg("TensorFlow's lines about NUMA nodes, TensorRT, CPU instructions, and factories that are already "
                     "registered."),
        .cure = msg("Leave them alone. TF_CPP_MIN_LOG_LEVEL=2 hides most of TensorFlow's."),
        .detect = detect,
    };
}

}  // namespace cuwhy::diagnose::causes::harmless_message
