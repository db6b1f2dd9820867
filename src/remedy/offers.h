#pragma once

#include "remedy/builds.h"
#include "remedy/request.h"

namespace cuwhy::remedy {

/// One release of a package other than PyTorch's own, for one CUDA. It has the row of one of the two tables.
struct Offer {
    /// As the request names it.
    std::string asked;
    Version version;
    const catalog::FrameworkBuild* framework = nullptr;
    const catalog::AddonBuild* addon = nullptr;

    [[nodiscard]] const Version& cuda() const { return framework != nullptr ? framework->cuda : addon->cuda; }
    [[nodiscard]] bool needs_torch() const { return addon != nullptr && addon->torch; }
    [[nodiscard]] Install install() const;
};

/// Those for this platform, best first: the newest; then the highest CUDA that the driver knows.
std::vector<Offer> offers_for(const Request& request, const Needs& needs);

std::optional<Objection> objection_to(const Offer& offer, const Needs& needs);

/// Whether they can share an environment. Wheels for two CUDA releases, or two cuDNNs, overwrite each other.
bool go_together(const Offer& offer, const catalog::TorchBuild& torch);
bool go_together(const Offer& one, const Offer& other);

/// pip would take the newest cuDNN, which may have dropped one of these GPUs. Nothing where the newest will do.
std::optional<Version> last_cudnn_for(const catalog::FrameworkBuild& build, const Needs& needs);
/// Keeps cuDNN at that release.
Extra cudnn_pin(const catalog::FrameworkBuild& build, const Version& last);

}  // namespace cuwhy::remedy
