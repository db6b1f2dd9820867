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

/// Something that could be done to a machine. It is tried on a copy of the facts before it is offered.
struct Change {
    /// For CUDA_VISIBLE_DEVICES; an empty list removes the variable.
    std::optional<std::vector<std::string>> visible_devices;
    std::optional<Order> order;
    /// The order goes into a new environment with this Python.
    std::optional<Version> new_python;
    std::optional<int> driver_branch;
};

/// The facts as they would be afterwards. An install puts the catalog's row in the package's place.
Facts apply(const Change& change, Facts facts);

}  // namespace cuwhy::remedy
