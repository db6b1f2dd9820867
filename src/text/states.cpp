#include "text/states.h"

#include "base/text.h"
#include "text/error_codes.h"
#include "text/statements.h"

namespace cuwhy::text {
namespace {

/// An error's name or number becomes the symptom that it stands for, or at least gets its meaning.
std::optional<Symptom> symptom_of(const Sighting& sighting, const catalog::Catalog& catalog) {
    Symptom symptom = sighting.symptom;
    // An installer builds in a passing environment, which is nobody's.
    const auto site = symptom.value("packages");
    if (symptom.id.empty() || contains(site, "pip-build-env") || contains(site, "builds-v")) return std::nullopt;
    symptom.values["printed_by"] = sighting.wording->printed_by;
    if (const auto framework = sighting.wording->table["runs_on"]) symptom.values["runs_on"] = framework.text();
    if (const auto named = symptom.value("extension"); !named.empty()) symptom.extension = lower(named);
    if (symptom.id != "error-code" && symptom.id != "xid") return symptom;
    return with_error_code_read(std::move(symptom), catalog);
}

/// A message and its error's name, on one line or the next, are one failure. So are two wordings on one line.
void add(std::vector<Symptom>& symptoms, Symptom symptom) {
    const auto twin = std::ranges::find_if(symptoms, [&](const Symptom& known) {
        const auto agrees = [&](const auto& value) {
            return (value.first == "printed_by" && symptom.is_failure) || !known.values.contains(value.first) ||
                   known.value(value.first) == value.second;
        };
        if (known.id == symptom.id && known.line == symptom.line && std::ranges::all_of(symptom.values, agrees))
            return true;
        return known.id == symptom.id && (known.values.contains("meaning") || symptom.values.contains("meaning")) &&
               (symptom.id != "error-code" || known.value("name") == symptom.value("name"));
    });
    if (twin == symptoms.end()) {
        symptoms.push_back(std::move(symptom));
        return;
    }
    if (twin->value("printed_by") == "various") twin->values.erase("printed_by");
    twin->values.merge(symptom.values);
    twin->is_failure = twin->is_failure || symptom.is_failure;
    twin->count = std::max(twin->count, symptom.count);
    twin->manner = std::max(twin->manner, symptom.manner);
    twin->sequel = std::min(twin->sequel, symptom.sequel);
    twin->is_far_from_end = twin->is_far_from_end && symptom.is_far_from_end;
    if (twin->extension.empty()) twin->extension = symptom.extension;
}

/// A wording that fits any program's sentence gives way to one that knows this very line to be harmless.
bool is_known_as_harmless(const Sighting& loose, const std::vector<Sighting>& sightings) {
    constexpr size_t kLongestLine = 300;
    const auto are_near = [](size_t one, size_t other) {
        return std::max(one, other) - std::min(one, other) < kLongestLine;
    };
    const bool is_loose =
        loose.wording->printed_by == "various" || loose.symptom.id == "error-code" || loose.symptom.id == "exception";
    return is_loose && !loose.symptom.id.starts_with("harmless-") && loose.symptom.manner != Symptom::Manner::raised &&
           std::ranges::any_of(sightings, [&](const Sighting& exact) {
               return exact.symptom.id.starts_with("harmless-") && exact.symptom.line == loose.symptom.line &&
                      are_near(exact.offset, loose.offset) && are_near(exact.last_offset, loose.last_offset);
           });
}

std::vector<Statements::Stretch> stretches_of(const std::vector<Sighting>& sightings) {
    std::vector<Statements::Stretch> stretches{{}};
    bool has_failure = false;
    for (const auto& sighting : sightings) {
        has_failure = has_failure || sighting.symptom.is_failure;
        if (!sighting.symptom.values.contains("installs_torch")) continue;
        // A stretch in which nothing failed needs no judging.
        if (has_failure) {
            stretches.back().end = sighting.offset;
            stretches.emplace_back();
        }
        stretches.back().begin = sighting.offset;
        has_failure = false;
    }
    return stretches;
}

}  // namespace

std::vector<Facts> states_of(const std::vector<Sighting>& sightings, const catalog::Catalog& catalog) {
    Facts machine{.hearsay = true};
    read_stated_machine({sightings, {}}, catalog, machine);

    std::vector<Facts> states;
    for (const auto stretch : stretches_of(sightings)) {
        Facts facts = machine;
        for (const auto& sighting : sightings) {
            if (is_known_as_harmless(sighting, sightings)) continue;
            const bool belongs =
                !sighting.symptom.is_failure || (sighting.offset >= stretch.begin && sighting.offset < stretch.end);
            if (auto symptom = belongs ? symptom_of(sighting, catalog) : std::nullopt)
                add(facts.symptoms, std::move(*symptom));
        }
        read_stated_environment({sightings, stretch}, catalog, facts);
        facts.system.container = facts.saw("in-container") != nullptr || facts.saw("container-banner") != nullptr;
        states.push_back(std::move(facts));
    }
    return states;
}

}  // namespace cuwhy::text
