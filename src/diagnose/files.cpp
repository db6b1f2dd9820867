#include "diagnose/files.h"

#include "base/text.h"
#include "diagnose/context.h"
#include "resolve/coverage.h"

namespace cuwhy::diagnose {

Findings judge_files(const Situation& situation, ScanAnswer& answer) {
    // A folder or a wheel is judged as a whole: single libraries in it are often sparse on purpose.
    std::map<std::string, CodeSet> targets_by_path;
    for (auto& file : answer.files) {
        if (file.code.empty()) continue;
        for (const auto& target : targets_in_any_part(file.code)) add_once(targets_by_path[file.asked], target);
        for (const auto& gpu : situation.facts.gpus.value_or()) {
            file.coverage.push_back(
                resolve::coverage_of(situation.catalog, file.code, *gpu.capability, situation.driver));
            file.coverage.back().gpu = gpu.name;
        }
    }

    Findings findings;
    for (auto& [path, targets] : targets_by_path) {
        std::ranges::sort(targets);
        for (const auto& gpu : situation.facts.gpus.value_or()) {
            const auto verdict =
                catalog::compatibility(situation.catalog, {.targets = targets}, *gpu.capability, situation.driver);
            if (verdict.fit != catalog::Fit::no) continue;
            const auto cause = cause_of(verdict.problems.front().obstacle);
            const std::vector<Argument> names{{"path", path}, {"gpu", gpu_name(gpu)}};
            findings.push_back(
                {.cause = std::string(cause),
                 .certainty = answer.deep && answer.unread.empty() ? Certainty::proven : Certainty::likely,
                 .subject = path,
                 .summary = cause.starts_with("driver")
                                ? msg("this driver cannot load the code that {path} has for your {gpu}", names)
                                : msg("{path} has no code for your {gpu}", names),
                 .evidence = {gpu_evidence(situation, gpu), {msg("Code"), verbatim(list_of(targets)), ""}}});
            if (!answer.deep)
                findings.back().explanation = {
                    msg("A few libraries keep code in other places. --deep looks there too.")};
        }
    }
    return findings;
}

}  // namespace cuwhy::diagnose
