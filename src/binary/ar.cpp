#include "binary/ar.h"

#include <charconv>

#include "base/text.h"
#include "binary/limits.h"

namespace cuwhy::binary {
namespace {

constexpr uint64_t kHeaderSize = 60;

struct Member {
    std::string name;
    Extent content;

    [[nodiscard]] uint64_t next() const { return content.end() + content.size % 2; }
};

uint64_t decimal(std::string_view field) {
    field = trim(field);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
    if (error != std::errc{} || end != field.data() + field.size()) throw_cut_short();
    return value;
}

Member read_member(ByteSource& source, uint64_t offset) {
    const auto data = source.read({offset, kHeaderSize});
    const Bytes header(data);
    if (header.text(58, 2) != "`\n") throw_cut_short();
    return {std::string(trim(header.text(0, 16))), {offset + kHeaderSize, decimal(header.text(48, 10))}};
}

}  // namespace

void for_each_archive_member(ByteSource& source, const std::function<void(ByteSource&)>& visit) {
    uint64_t count = 0;
    for (uint64_t at = kArchiveMagic.size(); at < source.size();) {
        limit_members(++count);
        const Member member = read_member(source, at);
        // BSD puts a long name in front of the content.
        const uint64_t name_size = member.name.starts_with("#1/") ? decimal(after(member.name, "/")) : 0;
        if (name_size > member.content.size) throw_cut_short();
        SliceSource content(source, {member.content.offset + name_size, member.content.size - name_size});
        visit(content);
        at = member.next();
    }
}

std::vector<std::string> thin_archive_members(ByteSource& source) {
    // Only the symbol table ("/") and the list of names ("//") have content, and they come first.
    for (uint64_t at = kThinArchiveMagic.size(); at < source.size();) {
        const Member member = read_member(source, at);
        if (member.name == "//") {
            std::vector<std::string> names;
            const auto list = source.read(member.content);
            for (std::string_view rest = list; !rest.empty(); rest = after(rest, "\n")) {
                const auto line = before(rest, "\n");
                if (!line.empty()) names.emplace_back(line.substr(0, line.rfind('/')));
                limit_members(names.size());
            }
            return names;
        }
        at = member.next();
    }
    return {};
}

}  // namespace cuwhy::binary
