#pragma once

#include <map>
#include <string>

namespace cuwhy::compare {

/// Whether so many of all nodes lack the same thing that they were built so. Faults are rare, and seldom alike.
constexpr bool is_a_design(size_t nodes, size_t all) { return nodes >= 3 && 4 * nodes >= all; }

/// What the nodes of each kind have of one thing, by the number of nodes.
template <class Value>
class Poll {
public:
    void add(const std::string& kind, const Value& value, size_t nodes) {
        Tally& tally = tallies_[kind];
        const size_t votes = tally.votes[value] += nodes;
        tally.nodes += nodes;
        if (votes <= tally.most) return;
        tally.most = votes;
        tally.leader = value;
    }

    /// What more than half of that kind have; else null.
    [[nodiscard]] const Value* usual(const std::string& kind) const {
        const auto found = tallies_.find(kind);
        if (found == tallies_.end()) return nullptr;
        return 2 * found->second.most > found->second.nodes ? &found->second.leader : nullptr;
    }

    /// Of a value that was added.
    [[nodiscard]] bool is_a_design(const std::string& kind, const Value& value) const {
        const Tally& tally = tallies_.at(kind);
        return compare::is_a_design(tally.votes.at(value), tally.nodes);
    }

private:
    struct Tally {
        std::map<Value, size_t> votes;
        size_t nodes = 0;
        Value leader{};
        size_t most = 0;
    };

    std::map<std::string, Tally> tallies_;
};

}  // namespace cuwhy::compare
