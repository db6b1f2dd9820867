#include "host/host.h"

#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy {

Message too_large_for_text(std::string_view path) {
    return trouble_with(path, msg("it is over 32 MB, too large for a text file"));
}

bool Host::is_windows() const { return path::is_windows(working_folder()); }

std::string Host::home() const { return variable(is_windows() ? "USERPROFILE" : "HOME").value_or(""); }

std::string Host::program_files() const { return variable("ProgramW6432").value_or("C:\\Program Files"); }

std::vector<std::string> Host::folders_in(const std::string& name) const {
    const auto list = variable(name).value_or("");
    std::vector<std::string> folders;
    if (list.empty()) return folders;
    for (const auto entry : split(list, *path::list_separator(is_windows())))
        folders.emplace_back(is_windows() ? trim(entry, "\"") : entry);
    return folders;
}

std::string Host::absolute(std::string_view path) const { return path::normal(path::join(working_folder(), path)); }

std::optional<std::string> Host::real_path(const std::string& path) const {
    return path::follow_links(path::join(working_folder(), path),
                              [&](const std::string& step) { return link_target(step); });
}

std::string Host::text_of(const std::string& path) const {
    auto bytes = read(path);
    if (!bytes) return "";
    // No mark of an encoding starts so, and a long list of files is not worth a copy.
    const bool is_plain = !bytes->empty() && is_alphanumeric(bytes->front());
    return is_plain ? std::move(*bytes) : decode_text(*bytes);
}

std::string Host::start_of(const std::string& path, size_t size) const {
    return read_binary(*this, path, [&](ByteSource& file) { return Fact(file.read_up_to({0, size}), path); })
        .value_or();
}

std::vector<std::string> Host::entries(const std::string& folder, std::string_view prefix) const {
    std::vector<std::string> paths;
    for (const auto& name : list(folder).value_or()) {
        if (name.starts_with(prefix)) paths.push_back(path::join(folder, name));
    }
    return paths;
}

std::vector<std::string> Host::programs(std::string_view name) const {
    std::vector<std::string> found;
    auto folders = variable("PATH") || is_windows() ? folders_in("PATH")
                                                    : std::vector<std::string>{"/usr/local/bin", "/usr/bin", "/bin"};
    if (!path::is_bare_name(name)) folders = {""};
    const auto endings = is_windows() ? std::vector{"", ".exe", ".bat", ".cmd"} : std::vector{""};
    for (const auto& folder : folders) {
        if (is_windows() && folder.empty() && path::is_bare_name(name)) continue;
        for (const auto* ending : endings) {
            auto candidate = absolute(path::join(folder, name) + ending);
            const auto type = kind(candidate);
            // An unpacked tree may have lost its permissions.
            if (type.is(FileKind::program) || (type.is(FileKind::file) && !is_live()))
                add_once(found, std::move(candidate));
        }
    }
    return found;
}

}  // namespace cuwhy
