#pragma once

#include "model/finding.h"
#include "resolve/situation.h"

namespace cuwhy::remedy {

using resolve::Situation;

/// What the user said about commands.
struct Preferences {
    static constexpr std::string_view kOfficialIndex = "https://download.pytorch.org/whl";

    std::optional<Installer> installer;
    std::string torch_index{kOfficialIndex};
};

/// A build of PyTorch with the companions that go with it.
struct Order {
    const catalog::TorchBuild* build = nullptr;
    /// torch comes first.
    std::vector<Install> packages;
};

/// A release of another framework, in the place of the installed one.
struct Replacement {
    const catalog::FrameworkBuild* build = nullptr;
    /// The name of the installed package.
    std::string old;
    Version version;
    /// The newest cuDNN that has code for the GPUs, where a later one would be installed.
    std::optional<Version> last_cudnn;
};

/// Something that could be done to a machine. It is tried on a copy of the facts before it is offered.
struct Change {
    /// For CUDA_VISIBLE_DEVICES; an empty list removes the variable.
    std::optional<std::vector<std::string>> visible_devices;
    std::optional<Order> order;
    /// The order goes into a new environment with this Python.
    std::optional<Version> new_python;
    std::optional<int> driver_branch;
    std::optional<Replacement> replacement;

    [[nodiscard]] bool installs() const { return order || replacement; }
};

/// The facts as they would be afterwards. An install puts the catalog's row in the package's place.
Facts apply(const Change& change, Facts facts);

}  // namespace cuwhy::remedy
