#pragma once

#include "diagnose/cause.h"

namespace cuwhy::diagnose {

/// An install that pip, uv or Poetry refused, with what its message and the catalog say about it.
struct FailedInstall {
    /// Nothing when the package has nothing to do with CUDA.
    static std::optional<FailedInstall> of(const Situation& situation, const Symptom& symptom);

    std::string package;
    /// `==2.1.2+cu118`; empty for any version.
    std::string wanted;
    std::optional<Version> pin;
    /// The versions that the installer could see; nothing when it did not list them.
    std::optional<std::vector<Version>> offered;

    /// It is a framework or one of its companions, and not something that those depend on.
    bool is_framework = false;
    /// The installer looked at an index of PyTorch's, and the right one where that can be told.
    bool saw_torch_index = false;
    /// What the catalog says, where it can: whether such a file exists, and for this Python.
    std::optional<bool> was_published;
    std::optional<bool> serves_this_python;
    /// The Pythons that it was made for, as the catalog has them.
    std::optional<std::pair<Version, Version>> pythons;

    [[nodiscard]] std::string requirement() const { return package + wanted; }
    [[nodiscard]] bool asks_for_variant() const { return pin && !pin->local().empty(); }
    /// PyPI's torch 0.1.2 is a placeholder, which every Python sees.
    [[nodiscard]] bool nothing_was_offered() const;
    [[nodiscard]] bool only_newer_was_offered() const;
};

}  // namespace cuwhy::diagnose
