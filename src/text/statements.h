#pragma once

#include "model/facts.h"
#include "text/scanner.h"

namespace cuwhy::text {

/// What a text says of one thing, in one place.
struct Statement {
    using Trust = catalog::Wording::Kind;

    std::string value;
    Trust trust = Trust::mention;
    const Sighting* sighting = nullptr;

    [[nodiscard]] const std::string& source() const { return sighting->symptom.source; }
};

/// All that a text says, as seen from one stretch of it: from one install to the next.
class Statements {
public:
    struct Stretch {
        size_t begin = 0;
        size_t end = SIZE_MAX;
    };

    Statements(const std::vector<Sighting>& sightings, Stretch stretch) : sightings_(&sightings), stretch_(stretch) {}

    /// The best first: from this stretch, else an earlier one, else a later one; a tool's report before prose.
    /// For what no install changes, such as the driver, the stretch makes no difference.
    [[nodiscard]] std::vector<Statement> about_machine(std::string_view field) const;
    [[nodiscard]] std::vector<Statement> about_packages(std::string_view field) const;
    void sort_for_packages(std::vector<Statement>& statements) const;

    /// Stated only after the next install, and so of a later state.
    [[nodiscard]] bool is_later(const Statement& statement) const { return statement.sighting->offset >= stretch_.end; }

private:
    const std::vector<Sighting>* sightings_;
    Stretch stretch_;
};

/// The GPUs, the driver, the toolkits and the system.
void read_stated_machine(const Statements& statements, const catalog::Catalog& catalog, Facts& facts);

/// The interpreter and the packages. The machine has been read.
void read_stated_environment(const Statements& statements, const catalog::Catalog& catalog, Facts& facts);

}  // namespace cuwhy::text
