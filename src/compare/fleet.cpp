#include "compare/fleet.h"

#include <algorithm>

#include "compare/differences.h"
#include "compare/hostlist.h"

namespace cuwhy::compare {
namespace {

int trouble_of(const NodeGroup& group) {
    if (group.effect == DriverEffect::breaks) return 3;
    if (has_error(group.findings)) return 2;
    return has_problem(group.findings) ? 1 : 0;
}

}  // namespace

std::vector<NodeGroup> odd_ones_first(std::vector<KindOfNode> kinds) {
    for (auto& [group, facts] : kinds) {
        sort_hosts(group.nodes);
        group.range = host_range(group.nodes);
    }
    // The range settles a tie, so that the order in which the nodes answered does not show.
    const auto usual = std::ranges::min_element(kinds, {}, [](const KindOfNode& kind) {
        return std::tuple(-std::ssize(kind.group.nodes), trouble_of(kind.group), std::string_view(kind.group.range));
    });
    std::vector<NodeGroup> groups;
    std::map<std::tuple<bool, int, size_t, std::string>, NodeGroup*> order;
    for (auto& [group, facts] : kinds) {
        group.is_usual = &group == &usual->group;
        group.differences = differences(facts, usual->facts);
        order[{group.is_usual, -trouble_of(group), group.nodes.size(), group.range}] = &group;
    }
    groups.reserve(order.size());
    for (const auto& [place, group] : order) groups.push_back(std::move(*group));
    return groups;
}

std::vector<SilentNodes> by_reason(const std::vector<std::pair<std::string, Message>>& nodes) {
    std::map<std::string, SilentNodes> reasons;
    for (const auto& [name, why] : nodes)
        reasons.try_emplace(render(why), SilentNodes{.why = why}).first->second.nodes.push_back(name);
    std::vector<SilentNodes> list;
    for (auto& [text, silent] : reasons) {
        sort_hosts(silent.nodes);
        silent.range = host_range(silent.nodes);
        list.push_back(std::move(silent));
    }
    return list;
}

}  // namespace cuwhy::compare
