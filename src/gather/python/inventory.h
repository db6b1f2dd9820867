#pragma once

#include "gather/python/records.h"

namespace cuwhy::gather {

/// An interpreter and the lists of what is installed for it: what the readers of single packages work from.
class Inventory {
public:
    Inventory(const Host& machine, const std::string& executable);

    /// The first on the search path.
    [[nodiscard]] const Distribution* distribution(std::string_view name) const;
    [[nodiscard]] const CondaRecord* conda_record(std::string_view name) const;

    /// A package that states its version in version.py, as it would be imported: its version, its place and its
    /// installer. `record` is its own distribution, which need not be the first of that name.
    struct Imported {
        Package package;
        std::string folder;
        Fact<std::string> version_file;
        const Distribution* record = nullptr;
    };
    [[nodiscard]] std::optional<Imported> import(const std::string& name, std::string_view conda_name) const;

    const Host* host;
    Installation installation;
    SearchPath search_path;
    std::vector<Distribution> distributions;
    std::vector<CondaRecord> conda_records;
    bool want_cuda_libraries = true;
};

/// The text that a line of Python source assigns to `name`; empty for None. Nothing when no line does.
std::optional<std::string> assigned_text(std::string_view source, std::string_view name);

}  // namespace cuwhy::gather
