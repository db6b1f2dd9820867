#pragma once

#include "catalog/builds.h"
#include "model/finding.h"

namespace cuwhy::remedy {

using catalog::Build;
using catalog::Builds;

/// What the search has chosen to install.
struct Selection {
    struct Item {
        Install install;
        /// A companion has PyTorch's. Null for a pin, such as `numpy<2`.
        const Build* build = nullptr;
        /// `tool[cuda12]==0.6.2`. For PyTorch and its companions it depends on what is installed, and is empty here.
        std::string requirement;
    };

    /// PyTorch's, if that is among them. There is always one.
    [[nodiscard]] const Build& lead() const { return *items.front().build; }
    /// Null unless it is among them.
    [[nodiscard]] const Build* torch() const { return lead().package->is_torch() ? &lead() : nullptr; }
    /// PyTorch, and then its companions.
    [[nodiscard]] std::vector<Install> torchs_own() const {
        std::vector<Install> installs;
        for (const auto& item : items) {
            if (item.requirement.empty()) installs.push_back(item.install);
        }
        return installs;
    }

    /// What it does to the installed packages that are tied to PyTorch, by their names.
    struct Wake {
        /// Among the items.
        std::vector<std::string> moved;
        /// They came with one that moves, and would not work afterwards. Its new release brings what it needs.
        std::vector<std::string> dropped;
        /// They stay, and their rows show that they go with this PyTorch.
        std::vector<std::string> unharmed;
        /// They did not go with the old PyTorch, and go with this one.
        std::vector<std::string> mended;
        /// They may not go with it, and cannot follow; and those of them where only the rows show that they do not.
        std::vector<std::string> left_behind;
        std::vector<std::string> without_a_build;
        bool strands_an_application = false;
        /// Of two selections, the one with less is the gentler.
        int cost = 0;
    };

    std::vector<Item> items;
    /// Requirements that cuwhy knows nothing of. The installer chooses for them, once the items are held in place.
    std::vector<std::string> unknown;
    Wake wake;
    /// The newest cuDNN that has code for the GPUs, where a pin keeps a later one out.
    std::optional<Version> last_cudnn;
    /// A requirement is left open, and the installer is to take the newest release that it can.
    bool upgrades = false;
};

}  // namespace cuwhy::remedy
