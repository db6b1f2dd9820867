#include "loader/repairs.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::loader {
namespace {

Variables changed_by(const Repair& repair, const Variables& variables, bool on_windows) {
    auto changed = without(variables, repair.dropped);
    if (repair.added.folders.empty()) return changed;
    const std::string separator = path::list_separator(on_windows);
    std::string& list = changed[on_windows ? "PATH" : "LD_LIBRARY_PATH"];
    list = join(repair.added.folders, separator) + (list.empty() ? "" : separator + list);
    return changed;
}

class Trials {
public:
    Trials(const LoadPlan& plan, const Linking& linking, const Variables& variables, Files& files)
        : plan_(&plan), linking_(&linking), variables_(&variables), files_(&files) {}

    [[nodiscard]] std::vector<Load> loads(const LoadPlan& plan, const Repair& repair) const {
        return follow(plan, linking_->setup, changed_by(repair, *variables_, linking_->setup.is_windows()), *files_);
    }
    [[nodiscard]] std::vector<Load> failures(const LoadPlan& plan, const Repair& repair) const {
        return failures_among(loads(plan, repair), plan);
    }

    /// Behind one bad entry there may be another.
    [[nodiscard]] Repair dropping_culprits() const {
        Repair repair;
        for (size_t count = SIZE_MAX; count != repair.dropped.size();) {
            count = repair.dropped.size();
            const auto all = loads(*plan_, repair);
            for (const auto& failure : failures_among(all, *plan_)) {
                if (const SearchedPath* place = culprit(failure, all)) add_once(repair.dropped, place->source);
            }
        }
        return repair;
    }

    /// Of the wheels' many folders, only those that give what was not found there before.
    void keep_used_folders(Repair& repair) const {
        const auto before = loads(*plan_, {.dropped = repair.dropped});
        const auto after = loads(*plan_, repair);
        const auto is_new = [&](const Load& load) {
            return std::ranges::none_of(before, [&](const Load& old) {
                return old.was_found() && path::normal(old.trail.back().path) == path::normal(load.trail.back().path);
            });
        };
        std::erase_if(repair.added.folders, [&](const std::string& folder) {
            return std::ranges::none_of(after, [&](const Load& load) {
                return load.was_found() && load.trail.back().source == folder && is_new(load);
            });
        });
    }

    [[nodiscard]] bool harms_another(const Repair& repair) const {
        return std::ranges::any_of(linking_->plans, [&](const LoadPlan& other) {
            return other.package != plan_->package && failures(other, repair).size() > failures(other, {}).size();
        });
    }

private:
    static bool is_by_variable(const Load& load) {
        return load.was_found() &&
               (load.trail.back().via == Via::library_path || load.trail.back().via == Via::preload);
    }

    /// The place of the bad copy; or of the library that asked, when it is that one which does not belong.
    static const SearchedPath* culprit(const Load& failure, const std::vector<Load>& all) {
        if (is_by_variable(failure)) return &failure.trail.back();
        const auto asker = std::ranges::find_if(
            all, [&](const Load& load) { return is_by_variable(load) && load.trail.back().path == failure.asker; });
        return asker == all.end() ? nullptr : &asker->trail.back();
    }

    const LoadPlan* plan_;
    const Linking* linking_;
    const Variables* variables_;
    Files* files_;
};

}  // namespace

std::vector<Load> failures_among(const std::vector<Load>& loads, const LoadPlan& plan) {
    std::vector<Load> failures;
    for (const auto& load : loads) {
        const auto name = path::filename(load.name);
        const bool is_drivers =
            name.starts_with("libcuda.so.1") || name.starts_with("libnvidia-") ||
            includes(std::array{"nvcuda.dll", "nvml.dll", "nvcuvid.dll", "nvapi64.dll"}, lower(name));
        const bool is_judged = plan.judges_all || !cuda_part_of(name).empty() || includes(plan.also_judged, name);
        if (load.failed() && !is_drivers && is_judged) failures.push_back(load);
    }
    return failures;
}

Variables without(Variables variables, const std::vector<std::string>& entries) {
    for (const std::string name : {"LD_LIBRARY_PATH", "LD_PRELOAD"}) {
        if (!variables.contains(name)) continue;
        const auto old =
            name == "LD_PRELOAD" ? preload_entries(variables[name]) : library_path_entries(variables[name]);
        std::vector<std::string> kept;
        for (const auto& entry : old) {
            if (!includes(entries, entry)) kept.emplace_back(entry);
        }
        if (kept.size() == old.size()) continue;
        variables[name] = join(kept, ":");
        if (trim(variables[name], ":").empty()) variables.erase(name);
    }
    return variables;
}

std::vector<Repair> repairs(const LoadPlan& plan, const Linking& linking, const Variables& variables, Files& files) {
    const Trials trials(plan, linking, variables, files);
    const size_t count = trials.failures(plan, {}).size();
    if (count == 0) return {};
    std::vector<Repair> found{trials.dropping_culprits()};
    for (const auto& spare : linking.spares) {
        found.push_back({.added = spare});
        if (spare.toolkit.empty()) trials.keep_used_folders(found.back());
    }
    for (auto& repair : found) repair.failures = trials.failures(plan, repair);
    std::erase_if(
        found, [&](const Repair& repair) { return repair.failures.size() >= count || trials.harms_another(repair); });
    return found;
}

}  // namespace cuwhy::loader
