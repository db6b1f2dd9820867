#include "fleet/roll.h"

#include <set>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "fleet/likeness.h"
#include "model/snapshot.h"
#include "text/decoder.h"

namespace cuwhy::fleet {
namespace {

bool is_host_label(const std::string& label) { return !label.empty() && !to_int(label); }

/// Without its domain. An address stays whole.
std::string short_host(std::string_view name) {
    return std::string(name.empty() || is_digit(name.front()) ? name : before(name, "."));
}

Message reason_in(const Reply& reply) {
    if (reply.words.empty()) return msg("no answer");
    // Without the node's own name, one reason reads the same for all.
    return verbatim(replace_all(reply.words, " " + reply.label + " ", " * "));
}

}  // namespace

void RollCall::check_limits() const {
    // The facts of one node of each kind stay in memory.
    constexpr size_t kMostKinds = 10'000;
    limit_nodes(nodes_.size() + silent_.size());
    if (kinds_ > kMostKinds) throw InputError(msg("the fleet has more than 10,000 kinds of node"));
}

void RollCall::add_silent(std::string name, Message why) {
    silent_.emplace_back(std::move(name), std::move(why));
    check_limits();
}

void RollCall::take(const Reply& reply, const std::string& origin) {
    constexpr size_t kLongestName = 255;
    if (reply.snapshot.empty()) {
        add_silent(reply.label.empty() ? origin : reply.label, reason_in(reply));
        return;
    }
    auto [name, uuid, hash] = likeness_of(reply.snapshot);
    try {
        if (reply.is_too_long) throw InputError(msg("it is 1 MB or more, too large for the snapshot of a node"));
        if (!twins_.contains(hash)) {
            auto snapshot = parse_snapshot(reply.snapshot);
            twins_[hash] = {.name = name.empty() ? snapshot.name : "", .kind = classify_(std::move(snapshot.facts))};
        }
        const Node& twin = twins_[hash];
        nodes_.push_back(
            {(name.empty() ? twin.name : name).substr(0, kLongestName), reply.label, origin, uuid, twin.kind});
        kinds_ = std::max(kinds_, twin.kind + 1);
    } catch (const InputError& error) {
        if (name.empty()) name = reply.label;
        if (name.empty()) name = reply.line > 1 ? origin + ":" + std::to_string(reply.line) : origin;
        add_silent(name.substr(0, kLongestName), error.message());
    }
    check_limits();
}

bool RollCall::read(const std::string& origin, const Input& input) {
    const size_t known = nodes_.size() + silent_.size();
    Transcript transcript([&](const Reply& reply) { take(reply, origin); });
    text::Decoder decoder([&](std::string_view line, size_t number) { transcript.add_line(line, number); }, true);
    try {
        input([&](std::string_view bytes) { decoder.feed(bytes); });
        decoder.finish();
    } catch (const Damaged& refusal) {
        add_silent(origin, refusal.message());
    }
    transcript.finish();
    return nodes_.size() + silent_.size() > known;
}

std::vector<std::vector<std::string>> RollCall::names_by_kind() const {
    // `--name $(hostname)` in the wrong quotes gives every node one name, and then the labels are right.
    std::map<std::string, std::set<std::string>> labels;
    for (const auto& node : nodes_) {
        if (is_host_label(node.label)) labels[node.name].insert(node.label);
    }
    std::vector<std::vector<std::string>> kinds;
    std::set<std::string> machines;
    std::map<std::string, size_t> uses;
    for (const auto& node : nodes_) {
        const bool goes_by_label = node.name.empty() || (is_host_label(node.label) && labels[node.name].size() > 1);
        auto name = goes_by_label ? node.label : node.name;
        // A node may answer twice: once for each task, or in two files.
        if (!name.empty() && !machines.insert(join({name, node.uuid, std::to_string(node.kind)}, "\n")).second)
            continue;
        if (name.empty()) name = node.origin;
        if (const size_t use = ++uses[name]; use > 1) name += "#" + std::to_string(use);
        kinds.resize(std::max(kinds.size(), node.kind + 1));
        kinds[node.kind].push_back(std::move(name));
    }
    return kinds;
}

Roll RollCall::finish(const std::vector<std::string>& expected) const {
    Roll roll{names_by_kind()};
    std::set<std::string> listed;
    bool has_nameless = false;
    for (const auto& node : nodes_) {
        listed.insert({node.name, is_host_label(node.label) ? node.label : ""});
        if (node.name.empty()) listed.insert(node.label.empty() ? node.origin : node.label);
        has_nameless = has_nameless || (node.name.empty() && to_int(node.label));
    }
    for (const auto& node : silent_) {
        if (listed.insert(node.first).second) roll.silent.push_back(node);
    }
    const auto in_full = listed;
    for (const auto& name : in_full) listed.insert(short_host(name));
    const auto why = has_nameless ? msg("no snapshot has this name. Give each its own, with --name") : msg("no answer");
    for (const auto& name : expected) {
        if (!in_full.contains(short_host(name)) && listed.insert(name).second) roll.silent.emplace_back(name, why);
    }
    return roll;
}

}  // namespace cuwhy::fleet
