#include "base/path.h"

#include "base/text.h"

namespace cuwhy::path {
namespace {

#ifdef _WIN32
constexpr bool kOnWindows = true;
#else
constexpr bool kOnWindows = false;
#endif

bool has_drive(std::string_view path) {
    return path.size() > 2 && is_letter(path[0]) && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
}

/// Elsewhere, a backslash in a relative path is a part of a name.
bool has_backslashes(std::string_view path) {
    return is_windows(path) || (kOnWindows && !path.starts_with('/') && contains(path, "\\"));
}

std::string_view separators_of(std::string_view path) { return has_backslashes(path) ? "\\/" : "/"; }

size_t last_separator(std::string_view path) {
    return has_backslashes(path) ? path.find_last_of("\\/") : path.rfind('/');
}

/// The length of `/`, `C:\` or `\\server\share\` at the start.
size_t root_length(std::string_view path) {
    if (has_drive(path)) return 3;
    if (!is_windows(path)) return path.starts_with('/') ? 1 : 0;
    const auto server_end = path.find_first_of("\\/", 2);
    const auto share_end =
        server_end == std::string_view::npos ? server_end : path.find_first_of("\\/", server_end + 1);
    return share_end == std::string_view::npos ? path.size() : share_end + 1;
}

}  // namespace

bool is_windows(std::string_view path) { return has_drive(path) || path.starts_with("\\\\"); }

bool is_absolute(std::string_view path) { return root_length(path) > 0; }

bool is_bare_name(std::string_view path) { return path.find_first_of(separators_of(path)) == std::string_view::npos; }

bool is_top(std::string_view path) { return path == "." || root_length(path) == path.size(); }

std::string join(std::string_view folder, std::string_view name) {
    if (is_windows(name)) return replace_all(name, "/", "\\");
    if (folder.empty()) return std::string(name);
    if (!has_backslashes(folder)) {
        if (is_absolute(name)) return std::string(name);
        std::string joined;
        joined.reserve(folder.size() + 1 + name.size());
        joined.append(folder).append(folder.ends_with('/') ? "" : "/").append(name);
        return joined;
    }
    const auto rest = replace_all(name, "/", "\\");
    // A name that starts with a separator starts at the folder's drive.
    const auto start = replace_all(rest.starts_with('\\') ? folder.substr(0, root_length(folder)) : folder, "/", "\\");
    return start + (start.ends_with('\\') ? "" : "\\") + rest.substr(rest.starts_with('\\') ? 1 : 0);
}

std::string parent(std::string_view path) {
    const auto cut = last_separator(path);
    if (cut == std::string_view::npos) return ".";
    return std::string(path.substr(0, std::max(cut, root_length(path))));
}

std::string filename(std::string_view path) { return std::string(path.substr(last_separator(path) + 1)); }

std::string normal(std::string_view path) {
    const auto root = path.substr(0, root_length(path));
    std::vector<std::string> kept;
    for (const auto part : words(path.substr(root.size()), separators_of(path))) {
        if (part == ".") continue;
        if (part == ".." && !kept.empty() && kept.back() != "..") {
            kept.pop_back();
        } else if (part != ".." || root.empty()) {
            kept.emplace_back(part);
        }
    }
    if (root.empty()) return kept.empty() ? "." : cuwhy::join(kept, "/");
    return join(root, cuwhy::join(kept, "/"));
}

bool is_same(std::string_view one, std::string_view other) {
    return is_windows(one) ? lower(normal(one)) == lower(normal(other)) : one == other;
}

bool is_inside(std::string_view path, std::string_view folder) {
    const auto start = join(folder, "");
    return !folder.empty() && (is_windows(folder) ? lower(path).starts_with(lower(start)) : path.starts_with(start));
}

std::string below(std::string_view path, std::string_view folder) {
    return std::string(is_inside(path, folder) ? path.substr(join(folder, "").size()) : path);
}

std::optional<std::string> follow_links(const std::string& path, const LinkReader& target_of) {
    constexpr int kMostLinks = 40;  // as in Linux
    std::string done;
    std::string rest;
    const auto start_at = [&](const std::string& whole) {
        if (is_absolute(whole)) done = normal(whole.substr(0, root_length(whole)));
        const auto below_root = whole.substr(root_length(whole));
        rest = is_windows(done) ? replace_all(below_root, "\\", "/") : below_root;
    };
    start_at(join("/", path));
    for (int links = 0; !rest.empty();) {
        const auto step = before(rest, "/");
        const bool stays_normal = done.starts_with('/') && !trim(step, ".").empty() && !is_windows(step);
        const std::string next = stays_normal ? join(done, step) : normal(join(done, step));
        rest.erase(0, step.size() + 1);
        const auto target = next == done ? std::nullopt : target_of(next);
        if (!target) {
            done = next;
            continue;
        }
        if (++links > kMostLinks) return std::nullopt;
        start_at(join(*target, trim(rest, "/")));
    }
    return done;
}

}  // namespace cuwhy::path
