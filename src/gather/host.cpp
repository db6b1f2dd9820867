#include "gather/host.h"

#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::gather {

Message trouble_with(std::string_view path, Message why) {
    return msg("{path}: {why}", {{"path", path}, {"why", std::move(why)}});
}

std::string Host::absolute(std::string_view path) const { return path::normal(path::join(working_folder(), path)); }

std::optional<std::string> Host::real_path(const std::string& path) const {
    return path::follow_links(path::join(working_folder(), path),
                              [&](const std::string& step) { return link_target(step); });
}

std::string Host::text_of(const std::string& path) const { return decode_text(read(path).value_or()); }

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
    const auto search = variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
    for (const auto folder : split(search, ':')) {
        auto candidate = absolute(path::join(folder, name));
        const auto type = kind(candidate);
        // An unpacked tree may have lost its permissions.
        if (type.is(FileKind::program) || (type.is(FileKind::file) && !is_live()))
            add_once(found, std::move(candidate));
    }
    return found;
}

}  // namespace cuwhy::gather
