#include "text/statements.h"

#include <algorithm>

namespace cuwhy::text {

std::vector<Statement> Statements::about_machine(std::string_view field) const {
    std::vector<Statement> found;
    for (const auto& sighting : *sightings_) {
        const auto value = sighting.symptom.values.find(field);
        if (value != sighting.symptom.values.end()) found.push_back({value->second, sighting.wording->kind, &sighting});
    }
    std::ranges::stable_sort(found, std::greater{}, &Statement::trust);
    return found;
}

void Statements::sort_for_packages(std::vector<Statement>& statements) const {
    std::ranges::stable_sort(statements, {}, [&](const Statement& statement) {
        const size_t offset = statement.sighting->offset;
        // Of what came before this stretch, the latest still holds.
        const bool earlier = offset < stretch_.begin;
        return std::tuple(is_later(statement), earlier, -static_cast<int>(statement.trust),
                          earlier ? SIZE_MAX - offset : offset);
    });
}

std::vector<Statement> Statements::about_packages(std::string_view field) const {
    auto found = about_machine(field);
    sort_for_packages(found);
    return found;
}

}  // namespace cuwhy::text
