#pragma once

#include "remedy/change.h"

namespace cuwhy::remedy {

using Words = std::vector<std::string>;

/// Packages that come from one place, in the words of a Python installer, with the traps that it has to get round.
struct WheelBatch {
    [[nodiscard]] const std::string& address() const { return index_url.empty() ? link_page : index_url; }
    [[nodiscard]] Words with_pins() const;

    /// `torch==2.9.0+cu126`
    Words requirements;
    /// Their names.
    Words packages;
    /// More requirements, which any index may serve.
    Words pins;

    /// One of the two, or neither for PyPI.
    std::string index_url;
    std::string link_page;
    /// What a project calls that address.
    std::string index_name;
    /// The index lacks what the package depends on.
    bool beside_pypi = false;
    /// Every variant has the same version string, so PyPI must be kept out.
    bool only_link_page = false;
    /// Nothing is known of what it depends on.
    bool is_unknown = false;
    /// It is compiled against what is installed, and expects to find these.
    bool from_source = false;
    Words build_requirements;

    /// The installer would take these for what is asked, although they are another build.
    Words impostors;
    /// Other distributions that write the same files, or would be loaded in its place.
    Words rivals;
    /// nvidia-* wheels of another CUDA, which share files with the new ones: removing either kind damages the other.
    Words colliding;
    /// The new ones that share those files.
    Words overwritten;
    /// Those of the new ones that are there already, and would not be installed again.
    Words damaged;
};

/// One for PyTorch with its companions, and then one for each other item. With `pin_index`, PyTorch is taken from its
/// index even when PyPI has it.
std::vector<WheelBatch> batches_for(const Selection& selection, const Situation& situation,
                                    const Preferences& preferences, bool pin_index);

/// Whether this very build of PyTorch, or of a companion of it, is what is installed.
bool is_installed(const Install& install, const Build& torch, const Situation& situation);

/// What is installed and shares files with this build, or would be loaded in its place.
Words rivals_of(const Build& build, const Facts& facts);

}  // namespace cuwhy::remedy
