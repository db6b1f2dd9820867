#include "base/path.h"

#include "base/text.h"

namespace cuwhy::path {

bool is_absolute(std::string_view path) { return path.starts_with('/'); }

std::string join(std::string_view folder, std::string_view name) {
    if (folder.empty() || is_absolute(name)) return std::string(name);
    return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::string parent(std::string_view path) {
    const auto cut = path.rfind('/');
    if (cut == std::string_view::npos) return ".";
    return std::string(path.substr(0, std::max<size_t>(cut, 1)));
}

std::string filename(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string normal(std::string_view path) {
    std::vector<std::string> kept;
    for (const auto part : words(path, "/")) {
        if (part == ".") continue;
        if (part == ".." && !kept.empty() && kept.back() != "..") {
            kept.pop_back();
        } else if (part != ".." || !is_absolute(path)) {
            kept.emplace_back(part);
        }
    }
    if (is_absolute(path)) return "/" + cuwhy::join(kept, "/");
    return kept.empty() ? "." : cuwhy::join(kept, "/");
}

bool is_inside(std::string_view path, std::string_view folder) {
    return !folder.empty() && path.starts_with(join(folder, ""));
}

std::string below(std::string_view path, std::string_view folder) {
    return std::string(is_inside(path, folder) ? path.substr(join(folder, "").size()) : path);
}

std::optional<std::string> follow_links(const std::string& path, const LinkReader& target_of) {
    constexpr int kMostLinks = 40;  // as in Linux
    std::string done = "/";
    std::string rest = path;
    for (int links = 0; !rest.empty();) {
        const std::string next = normal(join(done, before(rest, "/")));
        rest = std::string(after(rest, "/"));
        const auto target = next == done ? std::nullopt : target_of(next);
        if (!target) {
            done = next;
            continue;
        }
        if (++links > kMostLinks) return std::nullopt;
        if (is_absolute(*target)) done = "/";
        rest = join(*target, trim(rest, "/"));
    }
    return done;
}

}  // namespace cuwhy::path
