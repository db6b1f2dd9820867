#pragma once

#include <memory>

#include "catalog/builds.h"

namespace cuwhy::catalog {

/// The packages' files and their builds. The built-in rows of a package are read when it is first asked for.
class PackageTable {
public:
    /// A site's own files are read at once, so that a mistake in them is reported by every command.
    explicit PackageTable(const std::vector<TableFile>& overrides);

    /// By its name, conda's name, or that of a distribution. Null where it has neither a file nor a row.
    [[nodiscard]] const PackageFile* find(std::string_view name) const;
    [[nodiscard]] std::vector<const PackageFile*> all() const;
    /// By release and CUDA, oldest first.
    [[nodiscard]] const std::vector<Build>& builds_of(std::string_view name) const;
    /// At least those that cover this release, and the last one. `check` then reads a few rows, and not hundreds.
    [[nodiscard]] const std::vector<Build>& builds_around(std::string_view name, const Version& release) const;

    /// At least those for this platform.
    [[nodiscard]] const std::vector<Build>& builds_on(std::string_view name, const std::string& platform) const;

    /// Reads every built-in file and row. Throws InputError for a mistake.
    static void validate();

private:
    PackageFile& sites_file(const std::string& name);
    [[nodiscard]] std::vector<Build>& rows_of(const PackageFile& package) const;
    [[nodiscard]] const std::vector<Build>& some_builds(std::string_view name, const std::string& part,
                                                        const std::function<bool(std::string_view)>& is_wanted) const;
    void add_rows(const std::vector<TableFile>& overrides);

    /// Builds point to these, and a copy of the table shares them.
    std::map<std::string, std::shared_ptr<PackageFile>, std::less<>> sites_files_;
    /// By the name of a package, or by that and a series or a platform.
    mutable std::map<std::string, std::vector<Build>> builds_;
};

}  // namespace cuwhy::catalog
