#include "remedy/offers.h"

#include "base/text.h"

namespace cuwhy::remedy {
namespace {

using catalog::AddonBuild;

catalog::Build build_of(const Offer& offer, const Needs& needs) {
    if (offer.addon != nullptr)
        return {.targets = offer.addon->targets, .cuda = offer.cuda(), .floor = offer.addon->floor};
    auto build = catalog::Build::of(*offer.framework);
    if (offer.cuda() >= Version{11}) build.libraries_cuda = offer.cuda().first(1);
    // The lists of GPUs are those of the Linux wheels. The others start no lower.
    if (needs.platform() != "linux-x86_64" && offer.framework->framework == Framework::onnxruntime &&
        !build.targets.empty()) {
        build.floor = std::ranges::min(build.targets, {}, &Target::capability).capability;
        build.targets.clear();
    }
    return build;
}

}  // namespace

Install Offer::install() const {
    if (framework != nullptr) return {framework->package, version.text(), framework->extra};
    const auto feed = addon->where == AddonBuild::Where::feed ? variant_of_cuda(cuda()) : "";
    return {addon->package, version.text(), feed};
}

std::vector<Offer> offers_for(const Request& request, const Needs& needs) {
    std::vector<Offer> offers;
    for (const auto& row : needs.catalog().framework_builds) {
        if (name_of(row.framework) != request.package || !includes(row.platforms, needs.platform())) continue;
        for (const auto& release : row.releases) offers.push_back({request.package, release, &row});
    }
    for (const auto& row : needs.catalog().addon_builds) {
        if (row.package == request.package && row.platform == needs.platform())
            offers.push_back({request.package, row.version, nullptr, &row});
    }
    const auto pin = request.range.pin();
    for (auto& offer : offers) {
        // A feed's row stands for a whole series.
        const bool is_feed = offer.addon != nullptr && offer.addon->where == AddonBuild::Where::feed;
        if (is_feed && pin && pin->starts_with(offer.version)) offer.version = *pin;
    }
    std::erase_if(offers, [&](const Offer& offer) {
        return !request.range.admits_some_build_of(offer.version) ||
               request.cuda.value_or(offer.cuda()[0]) != offer.cuda()[0];
    });
    std::ranges::stable_sort(offers, std::greater{}, [&](const Offer& offer) {
        const bool within_ceiling = !needs.driver_cuda() || offer.cuda() <= *needs.driver_cuda();
        const int number = offer.cuda()[0] * 100 + offer.cuda()[1];
        return std::tuple(offer.version, offer.version.text(), within_ceiling, within_ceiling ? number : -number);
    });
    return offers;
}

std::optional<Objection> objection_to(const Offer& offer, const Needs& needs) {
    const auto build = build_of(offer, needs);
    if (offer.addon != nullptr) return needs.objection_to(build, offer.addon->pythons, offer.addon->least_glibc);
    const auto& row = *offer.framework;
    if (auto objection = needs.objection_to(build, row.pythons, row.least_glibc)) return objection;
    const auto last = last_cudnn_for(row, needs);
    if (last && last->series() < row.cudnn.value_or(Version{}).series())
        return Objection{"gpu-missing-from-build", msg("its cuDNN has no code for this GPU")};
    // Without a list of its own, the CUDA that it was made with sets the limits.
    for (const auto& gpu : build.targets.empty() ? needs.gpus() : std::vector<Gpu>{}) {
        const auto* architecture = needs.catalog().architecture(*gpu.capability);
        const std::vector<Argument> names{{"architecture", gpu.capability->sm()}};
        if (architecture != nullptr && architecture->last_toolkit && offer.cuda() > *architecture->last_toolkit)
            return Objection{"gpu-older-than-build", msg("no code for {architecture}", names)};
        if (architecture != nullptr && architecture->first_toolkit &&
            build.libraries_cuda.value_or(offer.cuda()).surely_below(*architecture->first_toolkit))
            return Objection{"gpu-newer-than-build", msg("no code for {architecture}", names)};
    }
    return std::nullopt;
}

bool go_together(const Offer& offer, const catalog::TorchBuild& torch) {
    const Version cuda = torch.cuda.value_or(Version{});
    if (offer.addon != nullptr)
        return offer.needs_torch() ? offer.addon->torch->admits(torch.version) && cuda.starts_with(offer.cuda())
                                   : cuda[0] == offer.cuda()[0];
    // PyTorch pins its libraries, so the framework must be content with those.
    const auto& row = *offer.framework;
    const bool wants_its_minor = row.framework == Framework::tensorflow || row.framework == Framework::jax;
    const bool cudnn_fits = !row.cudnn || (torch.cudnn && (*torch.cudnn)[0] == (*row.cudnn)[0] &&
                                           torch.cudnn->series() >= row.cudnn->series());
    return cuda[0] == row.cuda[0] && (!wants_its_minor || cuda >= row.cuda) && cudnn_fits;
}

bool go_together(const Offer& one, const Offer& other) {
    const auto cudnn = [](const Offer& offer) {
        return offer.framework == nullptr ? 0 : offer.framework->cudnn.value_or(Version{})[0];
    };
    return one.cuda()[0] == other.cuda()[0] && (cudnn(one) == cudnn(other) || cudnn(one) == 0 || cudnn(other) == 0);
}

std::optional<Version> last_cudnn_for(const catalog::FrameworkBuild& build, const Needs& needs) {
    if (needs.gpus().empty() || !build.cudnn) return std::nullopt;
    const auto oldest = std::ranges::min(needs.gpus(), {}, [](const Gpu& gpu) { return *gpu.capability; });
    // With no line that fits, this is older than any release asks for.
    Version last = build.cudnn->first(1);
    for (const auto& line : needs.catalog().cudnn_lines) {
        if (line.cuda_major != build.cuda[0] || line.first[0] != last[0]) continue;
        if (line.floor > *oldest.capability) return last;
        last = line.last.value_or(last);
    }
    return std::nullopt;
}

Extra cudnn_pin(const catalog::FrameworkBuild& build, const Version& last) {
    const Install install{"nvidia-cudnn-cu" + build.cuda.first(1).text(), "<" + Version{last[0], last[1] + 1}.text(),
                          ""};
    return {install, install.package + install.version};
}

}  // namespace cuwhy::remedy
