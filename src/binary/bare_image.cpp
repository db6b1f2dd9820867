#include "binary/bare_image.h"

#include "base/text.h"

namespace cuwhy::binary {
namespace {

constexpr uint8_t kFirstModernAbi = 8;
constexpr uint32_t kFirstWithSuffixes = 90;

std::string content(ByteSource& source, const Elf& elf, std::string_view name) {
    const Section* section = elf.section(name);
    return section == nullptr ? "" : source.read(section->extent);
}

bool is_marked_specific(Bytes compat) {
    constexpr uint8_t kWithLength = 4;
    constexpr uint8_t kSpecificAttribute = 9;
    for (uint64_t at = 0; at + 4 <= compat.size();) {
        if (compat.u8(at + 1) == kSpecificAttribute) return compat.u8(at + 2) == 1;
        at += 4U + (compat.u8(at) == kWithLength ? compat.u16(at + 2) : 0U);
    }
    return false;
}

}  // namespace

Image read_cubin(ByteSource& source, const Elf& elf) {
    Image image{.kind = ImageKind::cubin};
    if (elf.abi_version() < kFirstModernAbi) {
        image.architecture = elf.flags() & 0xFFU;
        if ((elf.flags() & 0x800U) != 0 && image.architecture >= kFirstWithSuffixes) image.suffix = 'a';
        return image;
    }
    image.architecture = elf.flags() >> 8U & 0xFFU;
    const auto compat = content(source, elf, ".nv.compat");
    if ((elf.flags() & 0x8U) != 0 || is_marked_specific(Bytes(compat))) {
        image.suffix = 'a';
    } else if (contains(content(source, elf, ".note.nv.tkinfo"), "sm_" + std::to_string(image.architecture) + "f")) {
        // Only the recorded command line of ptxas tells a family target from a plain one.
        image.suffix = 'f';
    }
    return image;
}

std::optional<Image> read_ptx(std::string_view start) {
    std::vector<std::string_view> tokens;
    for (const auto line : split(start, '\n')) {
        append(tokens, words(before(line, "//"), " \t\r,"));
        if (tokens.size() >= 4) break;
    }
    if (tokens.size() < 4 || tokens[0] != ".version" || tokens[2] != ".target") return std::nullopt;
    const auto target = after(tokens[3], "_");
    const auto number = leading_number(target);
    const auto architecture = to_int(number);
    const auto isa_major = to_int(before(tokens[1], "."));
    const auto isa_minor = to_int(after(tokens[1], "."));
    if (!architecture || !isa_major || !isa_minor) return std::nullopt;
    const auto suffix = target.substr(number.size());
    return Image{.kind = ImageKind::ptx,
                 .architecture = static_cast<uint32_t>(*architecture),
                 .suffix = suffix == "a" || suffix == "f" ? suffix.front() : '\0',
                 .isa_major = static_cast<uint16_t>(*isa_major),
                 .isa_minor = static_cast<uint16_t>(*isa_minor)};
}

}  // namespace cuwhy::binary
