#pragma once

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
