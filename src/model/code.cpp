#include "model/code.h"

#include <map>

#include "base/text.h"

namespace cuwhy {
namespace {

std::map<Target, int> count_parts_by_target(const GpuCode& code) {
    std::map<Target, int> counts;
    for (const auto& part : code) {
        for (const auto& target : part.targets) counts[target] += part.count;
    }
    return counts;
}

}  // namespace

std::optional<Capability> Capability::parse(std::string_view text) {
    const auto major = to_int(before(text, "."));
    const auto minor = to_int(after(text, "."));
    if (!major || !minor || *major == 0 || *major > 99 || *minor > 9) return std::nullopt;
    return of(*major, *minor);
}

std::string Capability::text() const { return std::to_string(generation()) + "." + std::to_string(number % 10); }

std::optional<Target> Target::parse(std::string_view text) {
    const auto prefix = before(text, "_");
    if (prefix != "sm" && prefix != "compute") return std::nullopt;
    Target target{.kind = prefix == "sm" ? Kind::cubin : Kind::ptx};
    auto digits = after(text, "_");
    if (digits.ends_with('a') || digits.ends_with('f')) {
        target.suffix = digits.back();
        digits.remove_suffix(1);
    }
    const auto number = to_int(digits);
    if (!number || *number < 10 || *number > 999) return std::nullopt;
    target.capability = {*number};
    return target;
}

std::string Target::name() const {
    auto text = (kind == Kind::cubin ? "sm_" : "compute_") + std::to_string(capability.number);
    if (suffix != '\0') text += suffix;
    return text;
}

std::optional<CodeSet> parse_targets(std::string_view names) {
    CodeSet code;
    for (const auto name : words(names, " ,")) {
        const auto target = Target::parse(name);
        if (!target) return std::nullopt;
        add_once(code, *target);
    }
    return code;
}

std::vector<std::string> target_names(const CodeSet& code, Target::Kind kind) {
    std::vector<std::string> names;
    for (const auto& target : code) {
        if (target.kind == kind) add_once(names, target.name());
    }
    return names;
}

CodeSet targets_in_any_part(const GpuCode& code) {
    CodeSet targets;
    for (const auto& [target, count] : count_parts_by_target(code)) targets.push_back(target);
    return targets;
}

CodeSet targets_in_most_parts(const GpuCode& code) {
    int parts = 0;
    for (const auto& part : code) parts += part.count;
    CodeSet targets;
    for (const auto& [target, count] : count_parts_by_target(code)) {
        if (2 * count > parts) targets.push_back(target);
    }
    return targets;
}

}  // namespace cuwhy
