#pragma once

#include <map>

#include "base/path.h"
#include "base/unicode.h"
#include "model/fact.h"

namespace cuwhy::project {

/// Where a project's files are: on a disk, or in memory. Paths are spelled as the user and the files spell them.
class Files {
public:
    virtual ~Files() = default;

    [[nodiscard]] virtual Fact<std::string> read(const std::string& file) const = 0;
    /// Sorted.
    [[nodiscard]] virtual Fact<std::vector<std::string>> list(const std::string& folder) const = 0;
    [[nodiscard]] virtual bool exists(const std::string& path) const = 0;
    [[nodiscard]] virtual bool is_folder(const std::string& path) const = 0;
    [[nodiscard]] virtual bool is_link(const std::string& /*path*/) const { return false; }
    /// The same for every way to spell it.
    [[nodiscard]] virtual std::string identity(const std::string& path) const { return path::normal(path); }

    /// Empty when it cannot be read.
    [[nodiscard]] std::string text_of(const std::string& file) const { return decode_text(read(file).value_or()); }
};

/// Contents by name, such as `docker/Dockerfile`. The project's own folder is ".".
class FilesInMemory final : public Files {
public:
    explicit FilesInMemory(const std::map<std::string, std::string>& contents);

    [[nodiscard]] Fact<std::string> read(const std::string& file) const override;
    [[nodiscard]] Fact<std::vector<std::string>> list(const std::string& folder) const override;
    [[nodiscard]] bool exists(const std::string& path) const override {
        return contents_.contains(identity(path)) || is_folder(path);
    }
    [[nodiscard]] bool is_folder(const std::string& path) const override { return bool(list(path)); }

private:
    std::map<std::string, std::string> contents_;
};

}  // namespace cuwhy::project
