#include "binary/gpu_code.h"

#include "base/text.h"
#include "binary/ar.h"
#include "binary/bare_image.h"
#include "binary/pe.h"
#include "binary/zip.h"

namespace cuwhy::binary {
namespace {

/// Room for the comments in front of PTX.
constexpr uint64_t kTextSample = 4096;

bool holds_linked_code(const Section& section) { return section.name == ".nv_fatbin" || section.name == ".nv_fatb"; }
bool holds_relocatable_code(const Section& section) {
    return section.name == "__nv_relfatbin" || section.name == "__nv_rel";
}

/// `found` has the containers that a search has already seen.
std::vector<Container> from_sections(ByteSource& source, const std::vector<Section>& sections,
                                     const std::vector<Container>& found, Depth depth) {
    std::vector<Container> containers;
    std::vector<Extent> walked;
    for (const auto& section : sections) {
        if (!holds_linked_code(section) && !holds_relocatable_code(section)) continue;
        walked.push_back(section.extent);
        for (auto& container : walk_containers(source, section.extent, found)) {
            container.relocatable = holds_relocatable_code(section);
            containers.push_back(std::move(container));
        }
    }
    // Without a section table, the search is all that there is.
    if (depth == Depth::sections && !sections.empty()) return containers;
    for (const auto& container : found) {
        const auto covers = [&](Extent e) { return container.extent.offset - e.offset < e.size; };
        if (std::ranges::none_of(walked, covers)) containers.push_back(container);
    }
    return containers;
}

std::vector<Container> from_library(ByteSource& source, Format format, Depth depth) {
    // An ELF file names its sections at its end. A stream is searched on the way there, so it is inflated once.
    const Extent whole{0, source.size()};
    const bool search_first = depth == Depth::everywhere || source.is_sequential();
    const auto found = search_first ? search_containers(source, whole) : std::vector<Container>{};
    if (format == Format::pe) return from_sections(source, pe_sections(source), found, depth);

    const Elf elf(source);
    if (elf.machine() == Elf::Machine::cuda) return {{.images = {read_cubin(source, elf)}}};
    if (elf.sections().empty() && !search_first) return search_containers(source, whole);
    return from_sections(source, elf.sections(), found, depth);
}

std::vector<Container> from_archive(ByteSource& source, Depth depth) {
    std::vector<Container> containers;
    for_each_archive_member(source, [&](ByteSource& member) {
        const Format format = format_of(member);
        if (format == Format::elf || format == Format::fatbin) {
            append(containers, read_gpu_code(member, depth));
        } else if (format == Format::other) {
            // Such as a Windows object, whose sections are not read here.
            append(containers, search_containers(member, {0, member.size()}));
        }
    });
    return containers;
}

}  // namespace

Format format_of(ByteSource& source) {
    const auto start = source.read_up_to({0, kTextSample});
    if (start.starts_with(kElfMagic)) return Format::elf;
    if (start.starts_with(kArchiveMagic)) return Format::archive;
    if (start.starts_with(kThinArchiveMagic)) return Format::thin_archive;
    if (start.starts_with(kContainerMagic.substr(0, 4))) return Format::fatbin;
    if (start.starts_with(kZipMagic)) return Format::zip;
    if (start.starts_with("MZ") && is_pe(source)) return Format::pe;
    return read_ptx(start) ? Format::ptx : Format::other;
}

std::vector<Container> read_gpu_code(ByteSource& source, Depth depth) {
    const Format format = format_of(source);
    if (format == Format::elf || format == Format::pe) return from_library(source, format, depth);
    if (format == Format::archive) return from_archive(source, depth);
    if (format == Format::fatbin) return walk_containers(source, {0, source.size()});
    if (const auto ptx = read_ptx(source.read_up_to({0, kTextSample}))) return {{.images = {*ptx}}};
    return {};
}

}  // namespace cuwhy::binary
