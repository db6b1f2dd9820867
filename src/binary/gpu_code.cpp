#include "binary/gpu_code.h"

#include <algorithm>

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

/// In the order of the file. Sections that overlap would let a small file cost any amount of time.
std::vector<Section> code_sections(const std::vector<Section>& sections) {
    std::vector<Section> code;
    for (const auto& section : sections) {
        if (section.extent.size > 0 && (holds_linked_code(section) || holds_relocatable_code(section)))
            code.push_back(section);
    }
    std::ranges::sort(code, {}, [](const Section& section) { return section.extent.offset; });
    const auto overlap = [](const Section& one, const Section& next) { return next.extent.offset < one.extent.end(); };
    if (std::ranges::adjacent_find(code, overlap) != code.end()) throw_cut_short();
    return code;
}

/// `found` has the containers that a search has already seen.
std::vector<Container> from_sections(ByteSource& source, const std::vector<Section>& sections,
                                     const std::vector<Container>& found, Depth depth) {
    ContainerList containers;
    const auto walked = code_sections(sections);
    for (const auto& section : walked) {
        for (auto& container : walk_containers(source, section.extent, found)) {
            container.relocatable = holds_relocatable_code(section);
            containers.add(std::move(container));
        }
    }
    // Without a section table, the search is all that there is.
    if (depth == Depth::sections && !sections.empty()) return containers.take();
    for (const auto& container : found) {
        const uint64_t start = container.extent.offset;
        const auto next = std::ranges::upper_bound(walked, start, {}, [](auto& one) { return one.extent.end(); });
        if (next == walked.end() || next->extent.offset > start) containers.add(container);
    }
    return containers.take();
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
    ContainerList containers;
    for_each_archive_member(source, [&](ByteSource& member) {
        const Format format = format_of(member);
        if (format == Format::elf || format == Format::fatbin) {
            containers.add_all(read_gpu_code(member, depth));
        } else if (format == Format::other) {
            // Such as a Windows object, whose sections are not read here.
            containers.add_all(search_containers(member, {0, member.size()}));
        }
    });
    return containers.take();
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
