#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

/// Why a build is out.
struct Objection {
    /// No driver and no Python would change it.
    [[nodiscard]] bool is_about_gpu_code(const catalog::Catalog& catalog) const;

    std::string_view cause;
    Message reason;
};

/// Nodes of a fleet that are alike.
struct Node {
    std::string range;
    const Facts* facts = nullptr;
};

/// What a machine asks of a build: code for its GPUs, and files for its driver, Python and glibc.
class MachineLimits {
public:
    /// With no usable driver, it assumes the newest branch that has the GPUs.
    explicit MachineLimits(const Situation& situation);

    /// Why this build is out. PyTorch must have machine code for every GPU. Others have few kernels of their own, so
    /// PTX will do.
    [[nodiscard]] std::optional<Objection> objection_to(const Build& build, bool with_companions = false) const;
    /// Why every release of a package that comes out with PyTorch is.
    [[nodiscard]] std::optional<Objection> objection_to(const catalog::PackageFile& package) const;
    /// Whatever the driver and the Python.
    [[nodiscard]] bool suits_the_gpus(const Build& build) const;
    /// An installer would take the newest cuDNN, which may have dropped one of the GPUs. Nothing where that will do.
    [[nodiscard]] std::optional<Version> last_cudnn_for(const Build& build) const;

    /// The same limits, after a change.
    [[nodiscard]] MachineLimits with_python(const Version& version) const;
    [[nodiscard]] MachineLimits with_newest_driver() const;
    /// A build must then suit each of these, with its own GPUs, driver, Python and glibc.
    [[nodiscard]] MachineLimits on_each(const std::vector<Node>& nodes) const;

    [[nodiscard]] catalog::DriverRange driver_range(const std::optional<Version>& cuda) const;
    [[nodiscard]] int newest_branch() const;
    [[nodiscard]] bool driver_is_assumed() const { return driver_is_assumed_; }
    [[nodiscard]] const std::vector<MachineLimits>& nodes() const { return nodes_; }
    [[nodiscard]] const std::string& range() const { return range_; }
    [[nodiscard]] const catalog::Catalog& catalog() const { return *catalog_; }
    [[nodiscard]] const std::string& platform() const { return platform_; }
    [[nodiscard]] const std::optional<Version>& python() const { return python_; }
    [[nodiscard]] const std::optional<Version>& driver_cuda() const { return driver_.cuda; }
    [[nodiscard]] const std::vector<Gpu>& gpus() const { return gpus_; }

private:
    [[nodiscard]] catalog::CompiledCode code_of(const Build& build) const;
    [[nodiscard]] std::optional<Objection> objection_of_nodes(const Build& build, bool with_companions) const;
    [[nodiscard]] std::optional<Objection> hardware_objection(const catalog::CompiledCode& code,
                                                              bool ptx_will_do) const;
    [[nodiscard]] std::optional<Objection> library_objection(const Build& build,
                                                             const catalog::CompiledCode& code) const;

    const catalog::Catalog* catalog_;
    std::string platform_;
    std::vector<Gpu> gpus_;
    catalog::DriverLimits driver_;
    bool driver_is_assumed_ = false;
    std::optional<Version> python_;
    bool free_threaded_ = false;
    std::optional<Version> glibc_;
    std::vector<MachineLimits> nodes_;
    /// Of one of those.
    std::string range_;
};

}  // namespace cuwhy::remedy
