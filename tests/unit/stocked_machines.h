#pragma once

#include "machines.h"

namespace cuwhy::testing {

/// Records what `by` requires, where that is installed and content, as `check` would.
inline void require(Machine& machine, const std::string& by, const std::string& requirement) {
    const auto required = catalog::RequiredPackage::parse(requirement).value();
    const Package* there = machine.package(required.name);
    if (there != nullptr && required.range.admits(*there->version))
        machine.dependences.push_back({by, required.name, required.range});
}

/// Null for PyTorch, its companions and a pin.
inline const catalog::Build* row_of(const Install& install) {
    for (const auto& row : tables().builds_of(install.package)) {
        if (!row.package->is_torch() && row.distribution == install.package && row.version.text() == install.version &&
            row.platform == "linux-x86_64")
            return &row;
    }
    return nullptr;
}

/// PyPI's build of a package that runs on PyTorch.
inline void add_release(Machine& machine, const std::string& name, const std::string& release) {
    const auto* row = row_of({name, release, ""});
    ASSERT_NE(row, nullptr) << name << " " << release;
    machine.packages->push_back(remedy::package_from({row->distribution, release, ""}, *row));
    machine.last().recorded_version = release;
    for (const auto& required : row->requirements) require(machine, row->distribution, required.text());
}

inline std::string words_of(const Fix& fix) {
    Strings sentences{render(fix.summary)};
    for (const auto& remark : fix.remarks) sentences.push_back(render(remark));
    return join(sentences, " ");
}

}  // namespace cuwhy::testing
