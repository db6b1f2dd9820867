#include "base/text.h"
#include "cli/command.h"
#include "diagnose/cause.h"

namespace cuwhy::cli {
namespace {

int run_doc(const Session& session) {
    const auto& asked = session.options().arguments;
    for (const auto& id : asked) require_known_cause(id);
    report::DocAnswer answer{.is_index = asked.empty()};
    for (const auto& cause : diagnose::all_causes()) {
        if (asked.empty() || includes(asked, cause.id))
            answer.pages.push_back({std::string(cause.id), cause.title, cause.meaning, cause.signs, cause.cure});
    }
    return session.deliver({.answer = std::move(answer)});
}

}  // namespace

CommandSpec doc_command() {
    return {.name = "doc",
            .purpose = msg("The manual page of a cause, or the list of all of them."),
            .examples = {"cuwhy doc gpu-older-than-build", "cuwhy doc"},
            .argument_name = "CAUSE",
            .argument_help = msg("the name in brackets in a report"),
            .run = run_doc};
}

}  // namespace cuwhy::cli
