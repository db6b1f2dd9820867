#include "files/code.h"

#include <map>
#include <set>

#include "base/text.h"
#include "binary/module.h"
#include "catalog/library_names.h"
#include "model/linking.h"

namespace cuwhy::files {
namespace {

using binary::Container;
using binary::Image;
using binary::ImageKind;

constexpr size_t kMostTargets = 500;

bool is_link_stub(const Container& container) {
    return !container.images.empty() && std::ranges::all_of(container.images, &Image::stub);
}

CodeSet targets_of(const Container& container) {
    std::set<Target> targets;
    for (const auto& image : container.images) {
        if (const auto target = target_of(image)) targets.insert(*target);
    }
    return {targets.begin(), targets.end()};
}

/// With `-rdc`, the linked container has only cubins, and the driver links the PTX from the relocatable ones.
/// Those with cubins that the link lacks are NVIDIA's device runtime, not the user's kernels.
CodeSet ptx_behind(const CodeSet& linked, const std::set<CodeSet>& relocatable) {
    const auto is_ptx = [](const Target& target) { return target.kind == Target::Kind::ptx; };
    const auto architecture = [](const Target& target) { return std::pair(target.capability, target.suffix); };
    const auto is_ptx_or_linked = [&](const Target& target) {
        return is_ptx(target) || std::ranges::binary_search(linked, architecture(target), {}, architecture);
    };
    std::set<Target> ptx;
    for (const auto& targets : relocatable) {
        if (std::ranges::all_of(targets, is_ptx_or_linked))
            ptx.insert(std::ranges::find_if(targets, is_ptx), targets.end());
    }
    return {ptx.begin(), ptx.end()};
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
    std::set<CodeSet> relocatable;
    std::set<Target> all;
    for (const auto& container : containers) {
        const auto targets = targets_of(container);
        all.insert(targets.begin(), targets.end());
        if (linked && container.relocatable) {
            relocatable.insert(targets);
        } else if (!is_link_stub(container)) {
            ++counts[targets];
        }
        if (std::max(all.size(), counts.size() + relocatable.size()) > kMostTargets)
            throw Damaged(msg("the file has GPU code for more than 500 targets, or sets of targets"));
    }

    GpuCode code;
    for (const auto& [targets, count] : counts) {
        CodePart part{targets, count};
        if (linked && target_names(targets, Target::Kind::ptx).empty())
            append(part.targets, ptx_behind(targets, relocatable));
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

}  // namespace cuwhy::files
