#pragma once

#include <memory>

#include "catalog/compatibility.h"
#include "loader/process.h"
#include "model/facts.h"

namespace cuwhy::resolve {

/// CUDA did not start, in a way that `ulimit -v` accounts for: it sets aside far more addresses than it uses.
bool is_held_back_by_its_limit(const Facts& facts);

struct JudgedGpu {
    Gpu gpu;
    /// Of the framework on this GPU.
    catalog::Compatibility verdict;

    /// Whether the framework has nothing for this GPU, whatever the driver.
    [[nodiscard]] bool lacks_code() const;
    /// That, or the probe's kernel failed on it.
    [[nodiscard]] bool is_unusable() const { return lacks_code() || gpu.probe.failed(); }
};

/// The facts, and what follows from them for one framework: all that a rule may look at.
class Situation {
public:
    /// By default PyTorch is in view; without it, the first framework that has CUDA, or else a GPU package.
    Situation(const Facts& observed, const catalog::Catalog& tables, const Package* in_view = nullptr);

    /// The same facts with each other framework or GPU package in view.
    [[nodiscard]] const std::vector<Situation>& other_views() const;
    [[nodiscard]] bool views(Framework kind) const { return framework != nullptr && framework->framework == kind; }

    /// Whether this is the row of the PyTorch in view.
    [[nodiscard]] bool has_torch_of(const catalog::Build& row) const {
        return torch_row != nullptr && torch_row->version == row.version && torch_row->key() == row.key();
    }

    /// Windows numbers its drivers differently, and WSL uses the Windows one.
    [[nodiscard]] bool has_windows_driver() const {
        return facts.system.os.is(Os::windows) || facts.system.os.is(Os::wsl);
    }
    /// `linux-x86_64`, as the catalog spells it.
    [[nodiscard]] std::string platform() const;
    /// The driver API was asked here, and listed a GPU.
    [[nodiscard]] bool driver_works() const;
    /// The first symptom with this id.
    [[nodiscard]] const Symptom* saw(std::string_view id) const;
    /// One that the kernel log has about a GPU which the driver has not taken, and that GPU.
    [[nodiscard]] std::pair<const Symptom*, const Gpu*> kernel_told(std::string_view id) const;
    /// Of the module that is loaded, or else installed.
    [[nodiscard]] Fact<bool> has_open_module() const;
    /// Whether the framework can use some of the visible GPUs and not others.
    [[nodiscard]] bool gpus_differ() const;
    /// The first GPU where the framework meets this obstacle, unless hiding a GPU would get round it.
    [[nodiscard]] const JudgedGpu* blocked_by(catalog::Obstacle obstacle) const;

    // NOLINTBEGIN(*-avoid-const-or-ref-data-members): a view, which never outlives what it looks at
    const Facts& facts;
    const catalog::Catalog& catalog;
    // NOLINTEND(*-avoid-const-or-ref-data-members)

    /// Those that a program would see, in CUDA's order.
    std::vector<JudgedGpu> gpus;
    /// That of the loaded driver, or else of the installed one.
    Fact<Version> driver_version;
    catalog::DriverLimits driver;
    std::optional<int> driver_branch;

    /// Those of the facts, and the one that the driver gave when it was called.
    std::vector<Symptom> symptoms;

    const Package* framework = nullptr;
    /// What the loader would do for it, and the loads among those that fail.
    const LoadPlan* plan = nullptr;
    std::vector<loader::Load> loads;
    std::vector<loader::Load> failed_loads;

    /// Null unless it is the framework in view.
    const Package* torch = nullptr;
    /// The catalog's row for it, if it is an official build.
    const catalog::Build* torch_row = nullptr;
    /// From its files, and from its row where they do not say.
    catalog::CompiledCode build;
    /// The package in view takes its CUDA libraries from PyTorch, whose CUDA is of another major release.
    bool is_for_another_cuda = false;

private:
    [[nodiscard]] Fact<Version> version_of_unloaded_driver() const;
    void work_out_driver();
    void follow_loader();
    void judge_gpu_package();
    void add_symptoms();

    /// Made on first use, since each follows the loader.
    mutable std::shared_ptr<const std::vector<Situation>> other_views_;
};

}  // namespace cuwhy::resolve
