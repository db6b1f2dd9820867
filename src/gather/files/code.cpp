#include "gather/files/code.h"

#include <map>

#include "base/text.h"
#include "binary/module.h"
#include "catalog/library_names.h"
#include "model/linking.h"

namespace cuwhy::gather {
namespace {

using binary::Container;
using binary::Image;
using binary::ImageKind;

bool is_link_stub(const Container& container) {
    return !container.images.empty() && std::ranges::all_of(container.images, &Image::stub);
}

CodeSet targets_of(const Container& container) {
    CodeSet targets;
    for (const auto& image : container.images) {
        if (const auto target = target_of(image)) add_once(targets, *target);
    }
    return targets;
}

/// With `-rdc`, the linked container has only cubins, and the driver links the PTX from the relocatable ones.
/// Those with cubins that the link lacks are NVIDIA's device runtime, not the user's kernels.
CodeSet ptx_behind(const CodeSet& linked, const std::vector<Container>& containers) {
    const auto linked_names = target_names(linked, Target::Kind::cubin);
    CodeSet ptx;
    for (const auto& container : containers) {
        if (!container.relocatable) continue;
        const auto targets = targets_of(container);
        const auto is_linked = [&](const std::string& name) { return includes(linked_names, name); };
        if (!std::ranges::all_of(target_names(targets, Target::Kind::cubin), is_linked)) continue;
        for (const auto& target : targets) {
            if (target.kind == Target::Kind::ptx) add_once(ptx, target);
        }
    }
    return ptx;
}

}  // namespace

std::optional<Target> target_of(const Image& image) {
    if (image.kind == ImageKind::lto) return std::nullopt;
    return Target{.kind = image.kind == ImageKind::ptx ? Target::Kind::ptx : Target::Kind::cubin,
                  .capability = {static_cast<int>(image.architecture & 0xFFFFU)},
                  .suffix = image.suffix,
                  .isa = image.isa_major * 10 + image.isa_minor,
                  .zstd = image.zstd};
}

GpuCode runnable_code(const std::vector<Container>& containers) {
    const bool linked = !std::ranges::all_of(containers, &Container::relocatable);

    std::map<CodeSet, int> counts;
    for (const auto& container : containers) {
        if ((linked && container.relocatable) || is_link_stub(container)) continue;
        auto targets = targets_of(container);
        std::ranges::sort(targets);
        ++counts[targets];
    }

    GpuCode code;
    for (const auto& [targets, count] : counts) {
        CodePart part{targets, count};
        if (linked && target_names(targets, Target::Kind::ptx).empty())
            append(part.targets, ptx_behind(targets, containers));
        if (!part.targets.empty()) code.push_back(std::move(part));
    }
    return code;
}

Fact<GpuCode> read_runnable_code(const Host& host, const std::string& path) {
    return read_binary(host, path, [&](ByteSource& file) {
        if (binary::format_of(file) == binary::Format::other) throw Damaged(msg("the file is not a library"));
        return Fact(runnable_code(binary::read_gpu_code(file, binary::Depth::sections)), path);
    });
}

Fact<std::vector<std::string>> read_needed(const Host& host, const std::string& path) {
    return read_binary(host, path, [&](ByteSource& file) { return Fact(binary::Module(file).needed(), path); });
}

Fact<Version> cuda_of_runtime(const std::vector<std::string>& needed, const std::string& source) {
    for (const auto& name : needed) {
        const auto version =
            cuda_part_of(name) == "cudart" ? Version::parse_plain(catalog::identify(name).soname) : std::nullopt;
        if (version) return {(*version)[0] >= 11 ? version->first(1) : *version, source};
    }
    return {};
}

}  // namespace cuwhy::gather
