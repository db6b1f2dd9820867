#include "gather/containers/system_packages.h"

#include <map>

#include "base/text.h"
#include "gather/containers/documents.h"

namespace cuwhy::gather {
namespace {

constexpr const char* kDpkgStatus = "/var/lib/dpkg/status";
constexpr const char* kPacmanFolder = "/var/lib/pacman/local";

/// `5:28.2.2-1~debian.12` is 28.2.2.
std::optional<Version> upstream_version(std::string_view text) {
    return Version::parse_leading(contains(text, ":") ? after(text, ":") : text);
}

struct AptSource {
    std::string file;
    std::string key;
};

}  // namespace

SystemPackages::SystemPackages(const Host& host)
    : dpkg_status_("\n" + host.read(kDpkgStatus).value_or()), pacman_folders_(host.list(kPacmanFolder).value_or()) {}

Fact<Version> SystemPackages::version_of(std::string_view program,
                                         std::initializer_list<std::string_view> names) const {
    if (!program.starts_with("/usr/bin/") && !program.starts_with("/bin/")) return {};
    for (const auto name : names) {
        const auto entry = before(after(dpkg_status_, "\nPackage: " + std::string(name) + "\n"), "\n\n");
        if (value_of(entry, "Status", ':').value_or("").ends_with(" installed"))
            return Fact<Version>::if_known(upstream_version(trim(value_of(entry, "Version", ':').value_or(""))),
                                           kDpkgStatus);
        for (const std::string_view folder : pacman_folders_) {
            if (!folder.starts_with(std::string(name) + "-")) continue;
            const auto rest = folder.substr(name.size() + 1);
            if (!rest.empty() && is_digit(rest.front()))
                return Fact<Version>::if_known(upstream_version(rest), kPacmanFolder);
        }
    }
    return {};
}

std::vector<std::string> clashing_apt_lists(const Host& host) {
    std::map<std::string, AptSource, std::less<>> sources;
    for (const auto& file : host.entries("/etc/apt/sources.list.d")) {
        const auto text = file.ends_with(".list") ? read_settings_text(host, file).value_or() : "";
        for (const auto line : words(text, "\n")) {
            const auto place = words(after(before(line, "#"), "https://nvidia.github.io/"));
            if (!trim(line).starts_with("deb") || place.empty()) continue;
            const AptSource source{file, std::string(before(before(after(line, "signed-by="), "]"), " "))};
            const AptSource& first = sources.emplace(trim(place.front(), "/"), source).first->second;
            if (first.key == source.key || first.file == file) continue;
            // NVIDIA's guide writes this one today.
            const bool first_is_newer = source.key.empty() || first.file.ends_with("/nvidia-container-toolkit.list");
            return first_is_newer ? std::vector{file, first.file} : std::vector{first.file, file};
        }
    }
    return {};
}

}  // namespace cuwhy::gather
