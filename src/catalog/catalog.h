#pragma once

#include "catalog/rows.h"

namespace cuwhy::catalog {

/// What is known of GPUs, drivers, CUDA and builds that are not at hand. What it lacks is unknown, never wrong.
class Catalog {
public:
    /// The built-in tables, with a site's own rows over them.
    explicit Catalog(const std::vector<TableFile>& overrides = {});

    static std::vector<std::string> file_names();
    /// The day up to which the built-in tables were compiled.
    static std::string date();

    [[nodiscard]] const GpuModel* gpu_with_pci_id(std::string_view id) const;
    [[nodiscard]] const Architecture* architecture(Capability capability) const;
    [[nodiscard]] const CudaRelease* cuda_release(const Version& cuda) const;
    /// Nothing for a driver from before the first branch, or well past the last.
    [[nodiscard]] const DriverBranch* branch_of(const Version& driver) const;
    /// The first branch that knows this CUDA, in both numbers.
    [[nodiscard]] const DriverBranch* first_branch_for(const Version& cuda) const;
    [[nodiscard]] const CudnnLine* cudnn_line(const Version& cudnn, int cuda_major) const;
    [[nodiscard]] const TorchCompanions* companions_of(const Version& torch, std::string_view variant) const;
    [[nodiscard]] const Version& newest_torch() const;
    /// The row of an installed framework other than PyTorch.
    [[nodiscard]] const FrameworkBuild* build_of(const Package& package) const;
    [[nodiscard]] const ErrorCode* error_code(std::string_view api, int code) const;
    [[nodiscard]] const ErrorCode* error_named(std::string_view name) const;
    /// The error whose message the text starts with.
    [[nodiscard]] const ErrorCode* error_saying(std::string_view text) const;

    // Each is sorted by its key.
    std::vector<GpuModel> gpus;
    std::vector<Architecture> architectures;
    std::vector<CudaRelease> cuda_releases;
    std::vector<DriverBranch> driver_branches;
    std::vector<CudnnLine> cudnn_lines;
    std::vector<TorchBuild> torch_builds;
    std::vector<TorchCompanions> torch_companions;
    std::vector<FrameworkBuild> framework_builds;
    std::vector<ErrorCode> error_codes;
    std::vector<Signature> signatures;
    /// The dearest table to read, which only `pick` and `lint` need.
    [[nodiscard]] const std::vector<AddonBuild>& addon_builds() const;

private:
    mutable std::vector<AddonBuild> addon_builds_;
};

}  // namespace cuwhy::catalog
