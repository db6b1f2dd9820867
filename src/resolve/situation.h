#pragma once

#include "catalog/compatibility.h"
#include "model/facts.h"

namespace cuwhy::resolve {

struct JudgedGpu {
    Gpu gpu;
    /// Of the framework on this GPU.
    catalog::Verdict verdict;

    /// Whether the framework has nothing for this GPU, whatever the driver.
    [[nodiscard]] bool lacks_code() const;
};

/// The facts, and what follows from them: all that a rule may look at.
class Situation {
public:
    Situation(const Facts& observed, const catalog::Catalog& tables);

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
    catalog::DriverLimits driver;
    std::optional<int> driver_branch;

    /// Those of the facts, and the one that the driver gave when it was called.
    std::vector<Symptom> symptoms;

    const Package* torch = nullptr;
    /// The catalog's row for it, if it is an official build.
    const catalog::TorchBuild* torch_row = nullptr;
    /// From its files, and from its row where they do not say.
    catalog::Build build;
};

}  // namespace cuwhy::resolve
