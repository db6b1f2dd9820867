#include "engine/peers.h"

#include <set>

#include "base/text.h"
#include "compare/links.h"
#include "compare/poll.h"
#include "diagnose/context.h"
#include "model/variables.h"

namespace cuwhy::engine {
namespace {

using compare::Poll;
using Numbers = std::vector<int>;

/// A group of nodes that have GPUs.
struct Peer {
    const Facts* facts;
    size_t nodes;
    /// Only nodes that were built alike are compared.
    std::string build;
    bool has_error;
    std::vector<Finding>* findings;

    void report(std::string cause, Message summary, Fix fix) const {
        fix.remarks.push_back(msg("If the node was built so, add --ignore {cause}.", {{"cause", cause}}));
        findings->push_back({.cause = std::move(cause),
                             .certainty = Certainty::likely,
                             .summary = std::move(summary),
                             .fix = std::move(fix)});
    }
};
using Peers = std::vector<Peer>;

std::string build_of(const Facts& facts) {
    // MIG switches NVLink off.
    std::multiset<std::string> gpus;
    for (const auto& gpu : facts.gpus.value_or()) gpus.insert(gpu.label() + (gpu.use.mig_instances ? " MIG" : ""));
    return facts.system.arch.value_or() + "\n" + join({gpus.begin(), gpus.end()}, "\n");
}

Numbers ascending(Numbers numbers) {
    std::ranges::sort(numbers);
    return numbers;
}

/// Calls `judge` with each peer, its numbers, and the usual ones in ascending order, where most of its build agree
/// and its own are rare. The two lists are equally long.
template <class Read, class Judge>
void compare_numbers(const Peers& peers, Read read, Judge judge) {
    const auto kind_of = [](const Peer& peer, const Numbers& own) { return std::to_string(own.size()) + peer.build; };
    Poll<Numbers> in_any_order;
    Poll<Numbers> in_place;
    for (const auto& peer : peers) {
        const Numbers own = read(*peer.facts);
        in_any_order.add(kind_of(peer, own), ascending(own), peer.nodes);
        in_place.add(kind_of(peer, own), own, peer.nodes);
    }
    for (const auto& peer : peers) {
        const Numbers own = read(*peer.facts);
        const Numbers* usual = in_any_order.usual(kind_of(peer, own));
        if (usual != nullptr && *usual != ascending(own) && !in_place.is_a_design(kind_of(peer, own), own))
            judge(peer, own, *usual);
    }
}

struct Shortfall {
    int own = 0;
    int usual = 0;
};

/// The lowest number that is below the usual one of its rank.
std::optional<Shortfall> shortfall(const Numbers& own, const Numbers& usual) {
    const auto sorted = ascending(own);
    const auto [mine, theirs] = std::ranges::mismatch(sorted, usual, std::greater_equal{});
    return mine == sorted.end() ? std::nullopt : std::optional(Shortfall{*mine, *theirs});
}

template <class Test>
std::string addresses_of(const Peer& peer, Test is_meant) {
    std::vector<std::string> addresses;
    if (!peer.facts->health) return "";
    for (const auto& gpu : peer.facts->health->gpus) {
        if (is_meant(gpu)) addresses.push_back(gpu.pci_address);
    }
    return join(addresses, ", ");
}

template <class Test>
std::string ports_with(const Peer& peer, Test is_meant) {
    std::vector<std::string> names;
    for (const auto& port : compare::ports_of(*peer.facts)) {
        if (is_meant(port)) names.push_back(port.name);
    }
    return join(names, ", ");
}

/// The model and the number of a node's GPUs, where they are all alike.
std::pair<std::string, std::ptrdiff_t> outfit_of(const Facts& facts) {
    const auto& gpus = facts.gpus.value_or();
    const auto is_alike = [&](const Gpu& gpu) { return gpu.name == gpus.front().name; };
    if (gpus.empty() || !std::ranges::all_of(gpus, is_alike)) return {};
    // In a job or a container, the driver lists only the GPUs that were given.
    const auto driven = std::ranges::count_if(gpus, &Gpu::driven);
    const bool sees_all = driven > 0 && !facts.system.container && diagnose::scheduler_of(facts) == nullptr;
    return {gpus.front().name, sees_all ? driven : std::ssize(gpus)};
}

Fix read_kernel_log() {
    return {.summary = msg("read the kernel's log on that node"),
            .commands = {Command::of({"sudo", "dmesg", "--level", "err,warn"})}};
}

/// Nodes are built with half the GPUs of others, or a quarter, but not with one less.
void find_lost_gpus(const Peers& peers) {
    std::map<std::string, std::map<std::ptrdiff_t, size_t>> models;
    for (const auto& peer : peers) {
        const auto [model, count] = outfit_of(*peer.facts);
        models[model][count] += peer.nodes;
    }
    for (const auto& peer : peers) {
        const auto [model, count] = outfit_of(*peer.facts);
        const auto& nodes = models.at(model);
        const auto fuller =
            std::max_element(nodes.lower_bound(count), nodes.lower_bound(2 * count),
                             [](const auto& one, const auto& other) { return one.second < other.second; });
        if (count == 0 || peer.has_error || fuller->first == count) continue;
        if (compare::is_a_design(nodes.at(count), nodes.at(count) + fuller->second)) continue;
        peer.report(
            "node-lacks-gpu",
            msg("only {count} of the usual {usual} GPUs are there", {{"count", count}, {"usual", fuller->first}}),
            read_kernel_log());
    }
}

void judge_pcie(const Peer& peer, const Numbers& own, const Numbers& usual) {
    const auto lanes = shortfall(own, usual);
    if (!lanes) return;
    // A slot with fewer lanes is another board.
    const auto gpus = addresses_of(
        peer, [&](const GpuHealth& gpu) { return gpu.pcie_width.is(lanes->own) && !gpu.widest_pcie.is(lanes->own); });
    if (gpus.empty()) return;
    peer.report(
        "node-link-narrow",
        msg("only {count} of the usual {usual} PCIe lanes work on GPU {gpus}",
            {{"gpus", gpus}, {"count", lanes->own}, {"usual", lanes->usual}}),
        {.summary = msg("switch the node off, and reseat that GPU and its riser"),
         .confirm = Command::of({"nvidia-smi", "--query-gpu=pci.bus_id,pcie.link.width.current", "--format=csv"})});
}

void judge_nvlinks(const Peer& peer, const Numbers& own, const Numbers& usual) {
    const auto links = shortfall(own, usual);
    // Cards without a bridge have none. A board of SXM modules always has its links.
    const bool is_wired = peer.facts->driver.kernel.has_nvswitch || contains(peer.build, "SXM");
    if (!links || (std::ranges::max(own) == 0 && !is_wired)) return;
    const auto gpus = addresses_of(peer, [&](const GpuHealth& gpu) { return gpu.nvlinks.is(links->own); });
    peer.report("node-link-narrow",
                msg("only {count} of the usual {usual} NVLinks are up on GPU {gpus}",
                    {{"gpus", gpus}, {"count", links->own}, {"usual", links->usual}}),
                {.summary = msg("switch the node off and on. If the links stay down, it needs a repair"),
                 .confirm = Command::of({"nvidia-smi", "nvlink", "--status"})});
}

/// By itself, a node whose GPUs have unequal links is only in doubt. Its peers show it to be sick, or built so.
void settle_uneven_links(const Peers& peers) {
    const auto links_of = [](const Peer& peer) {
        return std::pair(compare::measured(*peer.facts, &GpuHealth::pcie_width),
                         compare::measured(*peer.facts, &GpuHealth::nvlinks));
    };
    Poll<std::pair<Numbers, Numbers>> poll;
    for (const auto& peer : peers) poll.add(peer.build, links_of(peer), peer.nodes);
    for (const auto& peer : peers) {
        // That cause also tells of a fault in the kernel's log, which no peer explains.
        if (!peer.facts->health || !peer.facts->health->log.value_or().empty()) continue;
        const bool is_sick = std::ranges::count(*peer.findings, "node-link-narrow", &Finding::cause) > 0;
        const auto* usual = poll.usual(peer.build);
        const bool is_usual = peer.nodes > 1 && usual != nullptr && *usual == links_of(peer);
        if (is_sick || is_usual || poll.is_a_design(peer.build, links_of(peer)))
            std::erase_if(*peer.findings, [](const Finding& finding) { return finding.cause == "gpu-link-degraded"; });
    }
}

constexpr int kInactive = -1;

Numbers rates_of(const Facts& facts) {
    Numbers rates;
    for (const auto& port : compare::ports_of(facts)) rates.push_back(port.is_active() ? port.rate : kInactive);
    return rates;
}

Fix check_cable() {
    return {.summary = msg("check that port's cable, and the switch at its other end"),
            .confirm = Command::of({"ibstat"})};
}

void find_bad_ports(const Peers& peers) {
    Poll<bool> activity;
    for (const auto& peer : peers) {
        for (const auto& port : compare::ports_of(*peer.facts))
            activity.add(port.name + peer.build, port.is_active(), peer.nodes);
    }
    compare_numbers(peers, rates_of, [&](const Peer& peer, const Numbers& own, const Numbers& usual) {
        if (std::ranges::count(own, kInactive) > std::ranges::count(usual, kInactive)) {
            const auto ports = ports_with(peer, [&](const RdmaPort& port) {
                const bool* is_usually_active = activity.usual(port.name + peer.build);
                const bool is_spare = is_usually_active != nullptr && !*is_usually_active;
                return !port.is_active() && !is_spare;
            });
            // Where its ports have names of their own, nothing tells the spare ones.
            const auto all = ports_with(peer, std::not_fn(&RdmaPort::is_active));
            peer.report("node-port-down",
                        msg("no connection at port {ports}, unlike on the other nodes",
                            {{"ports", ports.empty() ? all : ports}}),
                        check_cable());
            return;
        }
        // A spare port in use is no fault, and where no port has the usual rate, the adapters are of another model.
        const auto rate = shortfall(own, usual);
        if (!rate || !includes(own, rate->usual)) return;
        const auto ports =
            ports_with(peer, [&](const RdmaPort& port) { return port.is_active() && port.rate == rate->own; });
        peer.report("node-link-narrow",
                    msg("only {rate} of the usual {usual} Gb/s at port {ports}",
                        {{"ports", ports}, {"rate", rate->own}, {"usual", rate->usual}}),
                    check_cable());
    });
}

/// An adapter that fails can vanish with its port. Nodes are built with two or four fewer, but not with one.
void find_lost_ports(const Peers& peers) {
    constexpr std::ptrdiff_t kFewestUsual = 4;
    using Count = std::pair<std::ptrdiff_t, std::ptrdiff_t>;
    const auto all_and_active = [](const Peer& peer) {
        const auto ports = compare::ports_of(*peer.facts);
        return Count{std::ssize(ports), std::ranges::count_if(ports, &RdmaPort::is_active)};
    };
    Poll<Count> poll;
    for (const auto& peer : peers) {
        if (const auto own = all_and_active(peer); own.first > 0) poll.add(peer.build, own, peer.nodes);
    }
    for (const auto& peer : peers) {
        const Count own = all_and_active(peer);
        const Count* usual = poll.usual(peer.build);
        if (usual == nullptr || usual->second < kFewestUsual || Count{own.first + 1, own.second + 1} != *usual)
            continue;
        if (poll.is_a_design(peer.build, own)) continue;
        peer.report(
            "node-port-down",
            msg("only {count} of the usual {usual} ports are there", {{"count", own.first}, {"usual", usual->first}}),
            read_kernel_log());
    }
}

/// Empty where it is as good as unset.
std::string setting_of(const Facts& facts, std::string_view name) {
    const std::string* value = facts.variable(name);
    return value == nullptr || (name.ends_with("_DISABLE") && *value == "0") ? "" : *value;
}

/// For each peer, the commands that make its variables the usual ones.
std::map<const Peer*, std::vector<Command>> nccl_corrections(const Peers& peers) {
    // A variable may name the adapters, so nodes with other adapters are of another kind.
    std::vector<std::pair<const Peer*, std::string>> voters;
    for (const auto& peer : peers) {
        if (compare::tells_nccl_variables(*peer.facts))
            voters.emplace_back(&peer, std::to_string(compare::ports_of(*peer.facts).size()) + peer.build);
    }
    std::map<const Peer*, std::vector<Command>> corrections;
    for (const auto name : nccl_variables()) {
        Poll<std::string> poll;
        for (const auto& [peer, kind] : voters) poll.add(kind, setting_of(*peer->facts, name), peer->nodes);
        for (const auto& [peer, kind] : voters) {
            const auto own = setting_of(*peer->facts, name);
            const std::string* usual = poll.usual(kind);
            if (usual == nullptr || *usual == own || (names_hardware(name) && poll.is_a_design(kind, own))) continue;
            corrections[peer].push_back(usual->empty() ? Command{Command::Kind::unset, {std::string(name)}}
                                                       : Command{Command::Kind::set, {std::string(name), *usual}});
        }
    }
    return corrections;
}

void find_other_variables(const Peers& peers) {
    for (auto& [peer, commands] : nccl_corrections(peers)) {
        std::vector<std::string> names;
        for (const auto& command : commands) names.push_back(command.words.front());
        peer->report(
            "node-nccl-differs",
            msg("NCCL is not set up as on the other nodes: {names}", {{"names", join(names, ", ")}}),
            {.summary = msg("put this where that node's jobs get their variables"), .commands = std::move(commands)});
    }
}

}  // namespace

std::string peer_key(const Facts& facts) {
    std::vector<std::string> lines{compare::tells_nccl_variables(facts) ? "NCCL" : "",
                                   std::to_string(outfit_of(facts).second)};
    for (const auto& links : compare::links_of(facts)) lines.push_back(links.value);
    for (const int lanes : compare::measured(facts, &GpuHealth::widest_pcie)) lines.push_back(std::to_string(lanes));
    for (const int rate : rates_of(facts)) lines.push_back(std::to_string(rate));
    for (const auto name : nccl_variables()) lines.push_back(setting_of(facts, name));
    return join(lines, "\n");
}

void judge_by_peers(std::vector<compare::KindOfNode>& kinds) {
    Peers peers;
    for (auto& [group, facts] : kinds) {
        if (facts.gpus)
            peers.push_back({&facts, group.nodes.size(), build_of(facts), has_error(group.findings), &group.findings});
    }
    const auto reader = [](compare::Measure measure) {
        return [measure](const Facts& facts) { return compare::measured(facts, measure); };
    };
    find_lost_gpus(peers);
    compare_numbers(peers, reader(&GpuHealth::pcie_width), judge_pcie);
    compare_numbers(peers, reader(&GpuHealth::nvlinks), judge_nvlinks);
    settle_uneven_links(peers);
    find_bad_ports(peers);
    find_lost_ports(peers);
    find_other_variables(peers);
}

}  // namespace cuwhy::engine
