#include "act/install.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/python/rehearsals.h"
#include "host/host.h"

namespace cuwhy::act {
namespace {

bool is_pips(const Command& command) {
    return command.words.size() > 3 && command.words[1] == "-m" && command.words[2] == "pip";
}

std::string cleared(const std::string& scratch) {
    make_folder(path::parent(scratch));
    for (const auto& old : live_host()->entries(path::parent(scratch), path::filename(scratch))) remove_whole(old);
    return scratch;
}

}  // namespace

InstallerRun::InstallerRun(std::string download_folder, const std::string& scratch)
    : download_folder_(std::move(download_folder)), folder_(cleared(scratch)) {}

Ending InstallerRun::run_one(Words words, const Streams& streams) {
    std::ranges::replace(words, download_folder_, folder_.path());
    return run(words, variables_, streams);
}

Ending InstallerRun::ask(const Words& words, std::string& answer) const {
    // A setting of "quiet" would silence the answer, and Windows's code page may lack the letters of a path in it.
    auto variables = variables_;
    variables.insert({{"PIP_QUIET", "0"}, {"PYTHONIOENCODING", "utf-8"}});
    return run(words, variables,
               {.output = Output::only_watched, .on_output = [&](std::string_view more) { answer += more; }});
}

std::string InstallerRun::misleading_setting(const Commands& commands) {
    constexpr std::array kKeys{"target", "prefix", "root", "python", "dry-run", "no-deps", "no-dependencies"};
    const auto pip = std::ranges::find_if(commands, is_pips);
    if (pip == commands.end()) return "";
    std::string listing;
    ask({pip->words.front(), "-m", "pip", "config", "list"}, listing);
    for (const auto line : words(listing, "\r\n")) {
        const auto key = before(after(line, "."), "=");
        const bool is_off = includes(std::array{"", "0", "no", "false", "off"}, lower(trim(after(line, "="), "'")));
        if (includes(kKeys, key) && !is_off && includes(std::array{":env:", "global", "install"}, before(line, ".")))
            return std::string(key);
    }
    return "";
}

bool InstallerRun::is_preparation(const Command& command) const {
    const auto has = [&](std::string_view word) { return includes(command.words, word); };
    return command.kind == Command::Kind::set || has("ensurepip") || has("--download-only") ||
           (has(download_folder_) && !has("--find-links")) || has("--dest") || has("--target");
}

Ending InstallerRun::run_all(const Commands& commands, bool preparations) {
    Ending ending;
    for (const auto& command : commands) {
        if (is_preparation(command) != preparations) continue;
        const auto& words = command.words;
        if (command.kind == Command::Kind::set) variables_[words.front()] = words.back();
        if (command.kind == Command::Kind::remove_folder && !preparations) remove_whole(words.front());
        if (command.kind == Command::Kind::run) ending = run_one(words, {.output = Output::to_error});
        if (ending.stopped_short()) break;
    }
    return ending;
}

Ending InstallerRun::prepare(const Commands& commands) { return run_all(commands, true); }
Ending InstallerRun::change(const Commands& commands) { return run_all(commands, false); }

InstallerRun::Rehearsal InstallerRun::rehearse_one(Words words) {
    std::string output;
    if (words.front() == "uv") {
        append(words, {"--dry-run", "--no-progress", "--color", "never"});
        const auto ending =
            run_one(words, {.output = Output::to_error, .on_error = [&](std::string_view more) { output += more; }});
        return {ending, gather::read_uv_rehearsal(output)};
    }
    if (!is_pips(Command::of(words))) {
        append(words, {"--dry-run", "--json"});
        // It may only be refusing what an earlier command would have made room for.
        const auto ending = ask(words, output);
        return {{.interrupted = ending.interrupted},
                ending.failed() ? std::nullopt : gather::read_conda_rehearsal(output)};
    }
    const auto asked = ask({words.front(), "-m", "pip", "install", "--help"}, output);
    if (asked.stopped_short() || !contains(output, "--report")) return {asked};
    const auto report = path::join(folder_.path(), "report.json");
    append(words, {"--dry-run", "--report", report});
    const auto ending = run_one(words, {.output = Output::to_error});
    return {ending, gather::read_pip_rehearsal(live_host()->text_of(report))};
}

InstallerRun::Rehearsal InstallerRun::rehearse(const Commands& commands) {
    Exchange all;
    for (const auto& command : commands) {
        if (!command.installs() || is_preparation(command)) continue;
        auto one = rehearse_one(command.words);
        if (one.ending.stopped_short() || !one.exchange) return one;
        // A later command is asked as if the earlier ones had not run, so they know better.
        one.exchange->add(all);
        all = std::move(*one.exchange);
    }
    return {.exchange = all};
}

InstalledList uninstalled_by(const Commands& commands) {
    InstalledList packages;
    for (const auto& [kind, words] : commands) {
        const auto verb =
            std::ranges::find_if(words, [](const auto& word) { return word == "uninstall" || word == "remove"; });
        if (verb == words.end()) continue;
        for (auto word = verb + 1; word != words.end(); ++word) {
            if (!word->starts_with('-') && word[-1] != "--python" && word[-1] != "--prefix")
                packages.push_back({.is_conda = *verb == "remove", .name = *word});
        }
    }
    return packages;
}

}  // namespace cuwhy::act
