#include "diagnose/program_bugs.h"

#include "base/text.h"

namespace cuwhy::diagnose {

void show_own_frame(const Situation& situation, std::initializer_list<std::string_view> ids, Finding& finding) {
    for (const auto& symptom : situation.symptoms) {
        if (!includes(ids, symptom.id) || !symptom.frame) continue;
        finding.evidence.push_back(
            {msg("Your code"),
             msg("{file}, line {line}", {{"file", symptom.frame->file}, {"line", symptom.frame->line}}), ""});
        return;
    }
}

Command run_again(const Situation& situation, const char* flag) {
    auto command = Command::of({"cuwhy", "run", flag, "--"});
    append(command.words, situation.facts.command);
    if (!situation.facts.command.empty()) return command;
    const auto started = std::ranges::find_if(situation.symptoms, [](const Symptom& symptom) {
        return !symptom.script.empty() && !symptom.script.starts_with('-');
    });
    append(command.words, {"python", started == situation.symptoms.end() ? "your_script.py" : started->script});
    return command;
}

std::optional<std::string> flag_of_rerun(const Command& command) {
    const auto& words = command.words;
    return words.size() > 2 && words[0] == "cuwhy" && words[1] == "run" ? std::optional(words[2]) : std::nullopt;
}

}  // namespace cuwhy::diagnose
