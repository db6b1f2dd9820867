#pragma once

#include "base/version.h"
#include "host/host.h"

namespace cuwhy::gather {

/// What dpkg and pacman have installed. RPM's database is not read.
class SystemPackages {
public:
    explicit SystemPackages(const Host& host);

    /// Of the first of these packages that is installed. Nothing is said of a program that none of them can own.
    [[nodiscard]] Fact<Version> version_of(std::string_view program,
                                           std::initializer_list<std::string_view> names) const;

private:
    std::string dpkg_status_;
    std::vector<std::string> pacman_folders_;
};

/// Two lists that name the container toolkit's repository with different keys, the one to remove first; or none.
std::vector<std::string> clashing_apt_lists(const Host& host);

}  // namespace cuwhy::gather
