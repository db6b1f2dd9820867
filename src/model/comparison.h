#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "model/finding.h"

/// What `diff` and `fleet` have worked out, before it is put into words.
namespace cuwhy {

/// One thing in which two machines differ. A value is empty where a machine has no such thing.
struct Difference {
    /// `driver`, `gpus`, `python`, `package:torch`, `variable:CUDA_HOME`
    std::string key;
    Message label;
    std::string one;
    std::string other;
    /// It can change whether, or how, CUDA works.
    bool matters = true;
};

struct DiffAnswer {
    /// A finding that only one side has, and the differences without which it goes away.
    struct Explained {
        size_t side = 0;
        Finding finding;
        std::vector<Difference> differences;
    };

    std::array<std::string, 2> names;
    std::vector<Explained> explained;
    /// All the others.
    std::vector<Difference> differences;
    /// What both sides have.
    std::vector<Finding> shared;
    /// The side that `fix` makes like the other. Without one, why that cannot be, if the frameworks differ.
    size_t changed_side = 0;
    std::optional<Fix> fix;
    Message why_no_fix;
    /// Each side's GPU, driver and framework are known, so it can be said that they are alike.
    bool is_complete = false;

    [[nodiscard]] bool are_alike() const {
        return is_complete && explained.empty() && std::ranges::none_of(differences, &Difference::matters);
    }
};

/// What the driver of `fleet --driver` would do to a node.
enum class DriverEffect : uint8_t { none, breaks, broken_already, cures };

/// Nodes that are alike in all that matters.
struct NodeGroup {
    std::vector<std::string> nodes;
    /// `node[001-016,020]`
    std::string range;
    /// The GPUs, the driver, the interpreter and the framework, a line each.
    std::vector<Evidence> overview;
    /// `one` is this group's value, and `other` the usual group's. Empty for the usual group.
    std::vector<Difference> differences;
    std::vector<Finding> findings;
    /// It is the largest group.
    bool is_usual = false;
    std::optional<DriverEffect> effect;
};

/// Nodes that gave no snapshot, for one reason.
struct SilentNodes {
    std::vector<std::string> nodes;
    std::string range;
    Message why;
};

struct FleetAnswer {
    /// The odd ones first.
    std::vector<NodeGroup> groups;
    std::vector<SilentNodes> silent;
    /// That of `--driver`, under which the findings were made. Empty without it.
    std::string supposed_driver;
};

}  // namespace cuwhy
