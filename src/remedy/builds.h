#pragma once

#include <cstdint>

#include "remedy/change.h"

namespace cuwhy::remedy {

/// Where builds are taken from. Channels are not mixed.
enum class Shelf : uint8_t { wheels, pytorch_channel, conda_forge };

/// The shelves to try, in order: the one that the environment is managed from, then wheels.
std::vector<Shelf> shelves_for(const Situation& situation, const Preferences& preferences);

struct Objection {
    std::string_view cause;
    Message reason;
};

/// Nodes of a fleet that are alike.
struct Node {
    std::string range;
    const Facts* facts = nullptr;
};

/// What a machine asks of a build.
class Needs {
public:
    /// With no usable driver, it assumes the newest branch that has the GPUs.
    Needs(const Situation& situation, std::vector<std::string> companions);

    /// The CUDA builds for this platform, best first: stable ones; then the newest; then PyPI's own variant; then
    /// the highest CUDA that the driver knows, or else the lowest above that.
    [[nodiscard]] std::vector<const catalog::TorchBuild*> builds(Shelf shelf) const;

    /// Why this build is out. Only one with machine code for every GPU is ever recommended.
    [[nodiscard]] std::optional<Objection> objection_to(const catalog::TorchBuild& build) const;
    /// The same for another package. Those have few kernels of their own, so PTX will do.
    [[nodiscard]] std::optional<Objection> objection_to(const catalog::Build& build,
                                                        const std::vector<Version>& pythons,
                                                        const std::optional<Version>& least_glibc) const;
    [[nodiscard]] Order order(const catalog::TorchBuild& build) const;

    /// The same needs, after a change.
    [[nodiscard]] Needs with_python(const Version& version) const;
    [[nodiscard]] Needs with_newest_driver() const;
    [[nodiscard]] Needs with_companions(const std::vector<std::string>& more) const;
    /// A build must then suit each of these, with its own GPUs, driver, Python and glibc.
    [[nodiscard]] Needs on_each(const std::vector<Node>& nodes) const;
    /// The newest Python that this build and its companions were made for.
    [[nodiscard]] Version newest_python_for(const catalog::TorchBuild& build) const;

    [[nodiscard]] catalog::DriverRange driver_range(const std::optional<Version>& cuda) const;
    [[nodiscard]] int newest_branch() const;
    [[nodiscard]] bool driver_is_assumed() const { return driver_is_assumed_; }
    [[nodiscard]] const std::vector<Needs>& nodes() const { return nodes_; }
    [[nodiscard]] const std::string& range() const { return range_; }
    [[nodiscard]] const catalog::Catalog& catalog() const { return *catalog_; }
    [[nodiscard]] const std::string& platform() const { return platform_; }
    [[nodiscard]] const std::optional<Version>& python() const { return python_; }
    [[nodiscard]] const std::optional<Version>& driver_cuda() const { return driver_.cuda; }
    [[nodiscard]] const std::vector<Gpu>& gpus() const { return gpus_; }

private:
    template <class Question>
    [[nodiscard]] std::optional<Objection> objection_of_nodes(Question ask) const;
    [[nodiscard]] std::optional<Objection> hardware_objection(const catalog::Build& build, bool ptx_will_do) const;
    [[nodiscard]] Objection wrong_python() const;
    [[nodiscard]] std::optional<Objection> system_objection(const catalog::TorchBuild& build) const;

    const catalog::Catalog* catalog_;
    std::vector<std::string> companions_;
    std::string platform_;
    std::vector<Gpu> gpus_;
    catalog::DriverLimits driver_;
    bool driver_is_assumed_ = false;
    std::optional<Version> python_;
    bool free_threaded_ = false;
    std::optional<Version> glibc_;
    std::vector<Needs> nodes_;
    /// Of one of those.
    std::string range_;
};

/// The names of torchvision and torchaudio, where they are installed.
std::vector<std::string> installed_companions(const Facts& facts);

}  // namespace cuwhy::remedy
