#include "diagnose/library_path.h"

#include <span>

#include "base/path.h"
#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evaluator.h"

namespace cuwhy::diagnose {
namespace {

/// Build tools leave many folders in a search path that never existed here. In a variable, such a one may be a typo.
Message folders_tried(const Situation& situation, std::span<const loader::SearchedPath> places) {
    constexpr size_t kMostNamed = 4;
    if (places.front().via == Via::system) return msg("the system's folders and their cache");
    const auto& absent = situation.facts.linking.absent_folders;
    std::vector<std::string> folders;
    for (const auto& place : places) {
        const auto known = absent.find(path::parent(place.path));
        const bool is_absent = known != absent.end() && known->second;
        const auto folder = within(*situation.framework, path::normal(path::parent(place.path)));
        if (!is_absent && !place.path.empty()) add_once(folders, folder);
        if (is_absent && place.via == Via::library_path)
            add_once(folders, render(msg("{folder} (no such folder)", {{"folder", folder}})));
    }
    if (folders.empty()) return {};
    if (folders.size() <= kMostNamed) return verbatim(join(folders, ", "));
    const auto more = std::to_string(folders.size() - kMostNamed);
    folders.resize(kMostNamed);
    return msg("{folders} and {count} more", {{"folders", join(folders, ", ")}, {"count", more}});
}

}  // namespace

std::vector<Evidence> trail_evidence(const Situation& situation, const loader::Load& load) {
    const Package& package = *situation.framework;
    std::vector<Evidence> lines;
    if (!load.asker.empty())
        lines.push_back({msg("Wanted"),
                         msg("{library}, by {file}", {{"library", path::filename(load.name)},
                                                      {"file", within(package, path::normal(load.asker))}}),
                         ""});
    const auto end = load.trail.end() - (load.was_found() ? 1 : 0);
    for (auto first = load.trail.begin(); first != end;) {
        const auto last =
            std::find_if(first, end, [&](const loader::SearchedPath& place) { return place.via != first->via; });
        if (auto tried = folders_tried(situation, {first, last}); !tried.empty())
            lines.push_back({msg("Not in"), std::move(tried), name_of(first->via)});
        first = last;
    }
    if (load.was_found())
        lines.push_back({msg("Found"), verbatim(within(package, path::normal(end->path))), name_of(end->via)});
    return lines;
}

std::vector<loader::Repair> repairs_for(const Situation& situation) {
    if (situation.plan == nullptr) return {};
    loader::RecordedFiles files(situation.facts.linking);
    return loader::repairs(*situation.plan, situation.facts.linking, situation.facts.variables, files);
}

bool is_enough(const loader::Repair& repair) {
    return std::ranges::all_of(repair.failures, [](const loader::Load& load) { return load.need >= Need::part; });
}

Fix take_off_path(const Facts& facts, const std::vector<std::string>& entries) {
    const auto changed = loader::without(facts.variables, entries);
    Fix fix;
    std::vector<std::string> names;
    for (const std::string name : {"LD_LIBRARY_PATH", "LD_PRELOAD"}) {
        const auto* old = facts.variable(name);
        const auto now = changed.find(name);
        if (old == nullptr || (now != changed.end() && now->second == *old)) continue;
        names.push_back(name);
        fix.commands.push_back(now == changed.end() ? Command{Command::Kind::unset, {name}}
                                                    : Command{Command::Kind::set, {name, now->second}});
    }
    if (names.empty()) names = {"/etc/ld.so.preload"};
    auto shown = entries;
    std::ranges::replace(shown, std::string(), std::string("\"\""));
    fix.summary =
        msg("take {entries} off {variable}", {{"entries", join(shown, ", ")}, {"variable", join(names, ", ")}});
    if (!fix.commands.empty())
        fix.remarks = {
            msg("This lasts until the shell is closed. To keep it, change the line in your start-up file (such as "
                "~/.bashrc), or unload the module that adds it.")};
    return fix;
}

Fix put_on_path(Message summary, const std::vector<std::string>& folders) {
    if (path::is_windows(folders.front()))
        return {.summary = std::move(summary),
                .commands = {{Command::Kind::prepend, {"PATH", join(folders, ";")}}},
                .remarks = {msg("This lasts until the window is closed. To keep it, add it to Path under \"Edit "
                                "environment variables for your account\".")}};
    return {.summary = std::move(summary),
            .commands = {{Command::Kind::prepend, {"LD_LIBRARY_PATH", join(folders, ":")}}},
            .remarks = {msg("This lasts until the shell is closed. To keep it, add it to your start-up file.")}};
}

std::optional<Fix> fix_for_windows_part(const Situation& situation, const std::string& file) {
    if (is_visual_cpp_runtime(file)) return shared_fix("visual-cpp-runtime", situation);
    if (!lower(file).starts_with("libomp140") || situation.torch == nullptr ||
        situation.torch->version.value_or().up_to(3).text() != "2.4.0")
        return std::nullopt;
    return Fix{.summary = msg("install PyTorch 2.4.1, which no longer needs this file"),
               .commands = {Command::of({"cuwhy", "pick", "torch==2.4.1"})},
               .remarks = {msg("That prints the command for this machine.")}};
}

const DriverLibrary* loaded_driver_library(const Situation& situation) {
    const auto& libraries = situation.facts.driver.libraries;
    return libraries && libraries->front().via != Via::path ? &libraries->front() : nullptr;
}

}  // namespace cuwhy::diagnose
