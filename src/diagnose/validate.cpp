#include "diagnose/validate.h"

#include <set>

#include "base/text.h"
#include "diagnose/detector.h"
#include "diagnose/driver_steps.h"
#include "diagnose/evaluator.h"

namespace cuwhy::diagnose {
namespace {

using catalog::Entry;
using catalog::Mention;
using NameSet = std::set<std::string, std::less<>>;
/// Every symptom, with the values that it may have.
using Symptoms = std::map<std::string, NameSet, std::less<>>;

void require(bool exists, const Entry& place, Message (*problem)(std::string_view), std::string_view name) {
    if (!exists) place.reject(problem(name));
}

Message no_symptom(std::string_view name) { return msg("no wording has the symptom \"{name}\"", {{"name", name}}); }
Message no_value(std::string_view name) { return msg("nothing gives a value named \"{name}\"", {{"name", name}}); }

/// What a file and those that it includes name.
void add_mentions(const catalog::Causes& causes, const Entry& file, int depth, std::vector<Mention>& all) {
    constexpr int kDeepest = 3;
    auto own = catalog::mentions_in_cases(file);
    for (const auto& mention : own) {
        if (mention.kind != Mention::Of::include) continue;
        const auto shared = causes.shared_file(mention.name);
        if (!shared) mention.place.reject();
        if (depth == kDeepest) mention.place.reject(msg("the includes go round in a circle, or are more than 3 deep"));
        shared.allow({"case"});
        add_mentions(causes, shared, depth + 1, all);
    }
    append(all, std::move(own));
}

NameSet own_values(const catalog::Cause& cause, const Symptoms& symptoms, const std::vector<Mention>& mentions) {
    NameSet names;
    for (const auto& entry : cause.file["detectors"].list()) {
        const Detector* detector = find_detector(entry.text());
        if (detector == nullptr) entry.reject();
        for (const auto name : words(detector->gives)) names.emplace(name);
    }
    for (const auto& sign : cause.signs()) {
        if (const auto known = symptoms.find(sign.symptom); known != symptoms.end())
            names.insert(known->second.begin(), known->second.end());
    }
    for (const auto& mention : mentions) {
        if (mention.kind == Mention::Of::definition) names.insert(mention.name);
    }
    return names;
}

void validate_head(const catalog::Cause& cause, const catalog::Causes& causes, const Symptoms& symptoms) {
    const Entry& file = cause.file;
    file.allow({"id", "stage", "title", "meaning", "signs", "cure", "explained_by", "detectors", "shown_by", "cured_by",
                "between_layers", "needs_no_symptom", "is_per_framework", "spoils_the_process", "notes_each_symptom",
                "is_last_resort", "near_misses", "case", "wording"});
    if (!std::ranges::all_of(cause.id, [](char c) { return is_alphanumeric(c) || c == '-'; })) file["id"].reject();
    for (const auto* part : {"title", "meaning", "signs", "cure"}) {
        const auto names = catalog::placeholders_in(file.required(part).text());
        if (!names || !names->empty()) file[part].reject(msg("a brace has no partner here. Write it twice to show it"));
    }
    (void)file["near_misses"].strings();
    for (const auto& other : file["explained_by"].list()) {
        if (causes.find(other.text()) == nullptr || other.text() == cause.id) other.reject();
    }
    for (const auto& odds : file["shown_by"].members()) {
        require(symptoms.contains(odds.key()), odds, no_symptom, odds.key());
        if (odds.number() > 100) odds.reject();
    }
}

void validate_mentions(const std::vector<Mention>& mentions, const NameSet& values, const Symptoms& symptoms) {
    for (const auto& [kind, name, place] : mentions) {
        if (kind == Mention::Of::advice && !is_advice(name)) place.reject();
        if (kind == Mention::Of::symptom) require(symptoms.contains(name), place, no_symptom, name);
        if (kind != Mention::Of::value) continue;
        require(values.contains(name) || is_common_value(name), place, no_value, name);
        const auto other = before(after(name, "."), ".");
        if (name.starts_with("also.") || name.starts_with("kernel."))
            require(symptoms.contains(other), place, no_symptom, other);
    }
}

}  // namespace

void validate_causes(const catalog::Catalog& catalog) {
    Symptoms symptoms;
    for (const auto& wording : catalog.wordings.all()) {
        auto& names = symptoms[std::string(wording.symptom)];
        const auto patterns = std::string(wording.pattern) + join(wording.table["details"].strings(), "");
        for (auto rest = after(patterns, "(?P<"); !rest.empty(); rest = after(rest, "(?P<"))
            names.emplace(trim(before(rest, ">"), "0123456789"));
    }
    for (const auto& error : catalog.error_codes) symptoms[error.symptom].insert({"name", "meaning"});
    for (const auto& cause : catalog.causes.all()) {
        validate_head(cause, catalog.causes, symptoms);
        std::vector<Mention> mentions;
        add_mentions(catalog.causes, cause.file, 0, mentions);
        validate_mentions(mentions, own_values(cause, symptoms, mentions), symptoms);
    }
    // C++ asks for these by name, whether or not a cause includes them.
    std::vector<std::string_view> asked{"run-on-the-cpu", "switch-gpu-on", "visual-cpp-runtime"};
    asked.insert(asked.end(), kDriverSteps.begin(), kDriverSteps.end());
    for (const auto name : asked) {
        std::vector<Mention> mentions;
        add_mentions(catalog.causes, catalog.causes.shared_file(name), 0, mentions);
        NameSet values{"elsewhere"};
        for (const auto& given : driver_step_values({}, {}, {})) values.emplace(given.first);
        for (const auto& mention : mentions) {
            if (mention.kind == Mention::Of::definition) values.insert(mention.name);
        }
        validate_mentions(mentions, values, symptoms);
    }
}

}  // namespace cuwhy::diagnose
