#pragma once

#include "cli/session.h"
#include "compare/fleet.h"

namespace cuwhy::cli {

struct Fleet {
    /// Never empty. Of each group only the nodes are filled in, and the first of them is the one with these facts.
    std::vector<compare::KindOfNode> kinds;
    std::vector<SilentNodes> silent;
};

/// From files, folders, and standard input for "-". Machines with the same key are of one kind. Throws InputError
/// when there is no snapshot at all.
Fleet read_fleet(const std::vector<std::string>& paths, const Session& session,
                 const std::function<std::string(const Facts&)>& key_of);

Evidence nodes_evidence(const std::string& range);

/// One warning for each reason.
std::vector<Finding> findings_on(const std::vector<SilentNodes>& silent);

}  // namespace cuwhy::cli
