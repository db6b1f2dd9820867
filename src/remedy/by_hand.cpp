#include "remedy/by_hand.h"

#include "base/text.h"
#include "remedy/harm.h"
#include "remedy/installers.h"

namespace cuwhy::remedy {
namespace {

bool runs_the_installer(const Command& command, const Python& python) {
    const auto& words = command.words;
    const auto starts = [&](const Words& start) {
        return words.size() > start.size() && std::equal(start.begin(), start.end(), words.begin());
    };
    if (command.kind == Command::Kind::make_folder || command.kind == Command::Kind::remove_folder)
        return words.front().starts_with(kDownloadFolder);
    if (command.kind == Command::Kind::set) return words.front() == "CONDA_OVERRIDE_CUDA";
    return command.kind == Command::Kind::run &&
           (starts({python.executable, "-m"}) ? words[2] == "pip" || words[2] == "ensurepip"
                                              : (starts({"uv", "pip"}) && includes(words, python.executable)) ||
                                                    (starts({python.conda_tool}) && includes(words, python.prefix)));
}

std::set<Capability> machine_code_in(const CodeSet& targets) {
    std::set<Capability> capabilities;
    for (const auto& target : targets) {
        if (target.kind == Target::Kind::cubin) capabilities.insert(target.capability);
    }
    return capabilities;
}

/// A wheel from --find-links, or from a vendor's index, leaves no note of its source. What is in it gives it away.
bool is_unlike_the_published_torch(const Situation& situation) {
    const Package* torch = situation.torch;
    if (torch == nullptr || !torch->version || !torch->backend.is(Backend::cuda) ||
        torch->installer == Installer::conda)
        return false;
    const auto* row = situation.torch_row;
    if (row == nullptr) return situation.catalog.knows_whether_published(*torch->version, torch->variant());
    if (!contains(torch->recorded_version, "+") && !row->on_pypi) return true;
    return row->targets_confirmed && torch->targets &&
           machine_code_in(*torch->targets) != machine_code_in(row->targets);
}

Message warning_of(const Message& breakage) {
    return msg("Take care: {harm}. To keep both, give each an environment of its own.", {{"harm", breakage}});
}

}  // namespace

Message reason_to_leave(const Fix& fix, const Situation& situation, const Contents& contents) {
    const Python python = situation.facts.python.value_or();
    const Package* framework = situation.framework;
    const bool is_users = framework != nullptr && framework->site == Site::user;
    const bool is_systems = python.kind == Python::Kind::standalone &&
                            (python.prefix.starts_with("/usr") || python.prefix == "/") && !is_users;
    if (python.project) return msg("a lock file owns this environment, and cuwhy does not change a project's files");
    if (python.externally_managed || is_systems) return msg("this Python belongs to the system");

    const bool installs = std::ranges::any_of(fix.commands, &Command::installs);
    if (!installs || fix.has_written_commands ||
        !std::ranges::all_of(fix.commands, [&](const Command& command) { return runs_the_installer(command, python); }))
        return msg("cuwhy only runs this environment's installer, and this takes more");

    for (const auto& install : fix.install) {
        const auto* package = situation.catalog.package(install.package);
        if (package != nullptr && package->index_is_a_sites)
            return msg("a catalog folder names the index of {package}, and cuwhy runs nothing on its word alone",
                       {{"package", package->name}});
    }

    const Exchange named = named_in(fix);
    Contents known = contents;
    // What it says of itself can differ from its record, and it may have no record at all.
    for (const auto& package : situation.facts.packages.value_or()) {
        const Version version = package.version.value_or();
        if (package.site == Site::editable || version.is_prerelease() ||
            (!version.local().empty() && package.variant().empty()))
            known.irreplaceable.insert(package.name);
    }
    if (is_unlike_the_published_torch(situation)) known.irreplaceable.insert("torch");
    const auto reason = reason_to_spare(named.names(), known);
    return reason.empty() ? what_breaks(broken_by(named, contents.dependences)) : reason;
}

void leave_to_the_user(Fix& fix, const Message& reason) {
    std::erase_if(fix.remarks, [&](const Message& remark) { return render(remark) == render(warning_of(reason)); });
    fix.remarks.push_back(msg("This is for you to do: {reason}.", {{"reason", reason}}));
}

void warn_of_breakage(Fix& fix, const Dependences& dependences) {
    auto broken = broken_by(named_in(fix), dependences);
    const Names parts = take_out_parts(broken, named_in(fix), dependences);
    if (!parts.empty())
        fix.remarks.push_back(
            msg("These came with the old release, and stop working unless the new one replaces them: {packages}.",
                {{"packages", join({parts.begin(), parts.end()}, ", ")}}));
    if (!broken.empty()) fix.remarks.push_back(warning_of(what_breaks(broken)));
}

}  // namespace cuwhy::remedy
