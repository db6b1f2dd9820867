#include "files/strings.h"

namespace cuwhy::files {

Fact<Version> version_after(const Host& host, const std::string& path, std::string_view marker) {
    return read_binary(host, path, [&](ByteSource& file) -> Fact<Version> {
        Finder finder(file, {0, file.size()}, marker);
        for (auto at = finder.next(0); at; at = finder.next(*at + 1)) {
            if (const auto version = Version::parse_leading(file.read_up_to({*at + marker.size(), 32})))
                return {*version, path};
        }
        return Fact<Version>::absent();
    });
}

}  // namespace cuwhy::files
