#include "gather/snapshots.h"

#include "base/path.h"
#include "base/text.h"
#include "compare/hostlist.h"
#include "fleet/roll.h"
#include "gather/machine/kernel_log.h"
#include "text/reader.h"

namespace cuwhy::gather {
namespace {

Message no_snapshot_in_it() { return msg("it is not the output of \"cuwhy snapshot\" or \"cuwhy check --json\""); }

std::string node_named_by(const std::string& file) {
    if (file == "-") return "stdin";
    const auto name = path::filename(file);
    const auto dot = name.rfind('.');
    const auto ending = dot == std::string::npos || dot == 0 ? "" : name.substr(dot + 1);
    return includes(std::array{"json", "jsonl", "txt", "log", "out"}, ending) ? name.substr(0, dot) : name;
}

void read_nodes(fleet::RollCall& call, const FleetRequest& request, const std::string& file) {
    const auto name = node_named_by(file);
    if (!call.read(name, [&](const auto& take) { request.read(file, take); }))
        call.add_silent(name, no_snapshot_in_it());
}

void read_folder_of_nodes(fleet::RollCall& call, const FleetRequest& request, const Host& host,
                          const std::string& folder) {
    const auto names = host.list(folder);
    if (names.is_unknown()) throw InputError(names.why());
    for (const auto& name : names.value_or()) {
        const auto file = path::join(folder, name);
        const auto kind = host.kind(file);
        if (name.starts_with('.') || kind.is(FileKind::folder) || kind.is(FileKind::other)) continue;
        try {
            read_nodes(call, request, file);
        } catch (const InputError& error) {
            call.add_silent(node_named_by(file), error.message());
        }
    }
}

[[noreturn]] void refuse_empty_fleet(const std::vector<std::string>& paths, const std::vector<SilentNodes>& silent) {
    if (silent.empty()) throw InputError(trouble_with(paths.front(), no_snapshot_in_it()));
    const auto& first = silent.front();
    if (paths.size() == 1 && silent.size() == 1 && first.nodes.size() == 1)
        throw InputError(trouble_with(paths.front() == "-" ? render(msg("standard input")) : paths.front(), first.why));
    std::vector<std::string> reasons;
    for (const auto& nodes : silent) reasons.push_back(render(trouble_with(nodes.range, nodes.why)));
    throw InputError(msg("no node gave a snapshot"), reasons);
}

}  // namespace

Snapshot snapshot_in(const std::string& path, std::string_view text, const catalog::Catalog& catalog) {
    constexpr std::string_view kMark = R"("snapshot":)";
    if (contains(after(text, kMark), kMark))
        throw InputError(
            trouble_with(path, msg("it has several snapshots. Name one, or compare them with \"cuwhy fleet\"")));
    try {
        auto snapshot = parse_snapshot(text);
        read_kernel_symptoms(snapshot.facts.driver.kernel, catalog);
        return snapshot;
    } catch (const InputError& error) {
        throw InputError(trouble_with(path, error.message()));
    }
}

Snapshot machine_in(const std::string& path, std::string_view text, const catalog::Catalog& catalog) {
    if (has_snapshot(text)) {
        auto snapshot = snapshot_in(path, text, catalog);
        if (snapshot.name.empty()) snapshot.name = path;
        return snapshot;
    }
    Facts facts = text::facts_in(text, catalog);
    if (!facts.gpus && facts.packages.value_or().empty())
        throw InputError(trouble_with(path, msg("it is no snapshot, and no text that names a GPU or a framework")));
    return {path, std::move(facts)};
}

Fleet read_fleet(const Host& host, const catalog::Catalog& catalog, const FleetRequest& request) {
    const auto expected = request.expected ? compare::hosts_in(*request.expected) : std::vector<std::string>{};
    Fleet fleet;
    std::map<std::string, size_t> numbers;
    fleet::RollCall call([&](Facts facts) {
        read_kernel_symptoms(facts.driver.kernel, catalog);
        const auto [known, is_new] = numbers.try_emplace(request.key_of(facts), numbers.size());
        if (is_new) fleet.kinds.push_back({.facts = std::move(facts)});
        return known->second;
    });
    for (const auto& path : request.paths) {
        if (path != "-" && host.is_folder(path)) {
            read_folder_of_nodes(call, request, host, path);
        } else {
            read_nodes(call, request, path);
        }
    }
    auto roll = call.finish(expected);
    for (size_t kind = 0; kind < roll.kinds.size(); ++kind) fleet.kinds[kind].group.nodes = std::move(roll.kinds[kind]);
    fleet.silent = compare::by_reason(roll.silent);
    if (fleet.kinds.empty()) refuse_empty_fleet(request.paths, fleet.silent);
    return fleet;
}

}  // namespace cuwhy::gather
