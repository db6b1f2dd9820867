#include "diagnose/jobs.h"

#include "base/text.h"
#include "model/variables.h"

namespace cuwhy::diagnose {

Fix Job::ask_for_a_gpu() const {
    Fix fix{.summary = msg("leave this job, and start one that asks for a GPU")};
    if (!request.empty()) fix.commands = {Command::of(request)};
    fix.remarks = {
        msg("Your site may want other words, or a queue. Do not set CUDA_VISIBLE_DEVICES yourself: the other GPUs "
            "belong to other jobs.")};
    return fix;
}

std::optional<Job> job_of(const Facts& facts) {
    for (const auto& [name, job_variable, gpu_variables, request] : kSchedulers) {
        if (facts.variable(job_variable) == nullptr) continue;
        const auto is_set = [&](std::string_view variable) { return facts.variable(variable) != nullptr; };
        const auto command = words(request);
        return Job{std::string(name),
                   std::string(job_variable),
                   {command.begin(), command.end()},
                   std::ranges::any_of(words(gpu_variables), is_set)};
    }
    return std::nullopt;
}

bool has_only_a_share(const Facts& facts) { return facts.system.container || job_of(facts); }

}  // namespace cuwhy::diagnose
