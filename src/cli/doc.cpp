
#include "cli/command.h"

namespace cuwhy::cli {

CommandSpec doc_command() {
    return {.name = "doc",
            .purpose = msg("The manual page of a cause, or the list of all of them."),
            .examples = {"cuwhy doc gpu-older-than-build", "cuwhy doc"},
            .argument_name = "CAUSE",
            .argument_help = msg("the name in brackets in a report"),
            .run = [](const Session& session) {
                return session.deliver(engine::manual(session.options().arguments, session.terms()));
            }};
}

}  // namespace cuwhy::cli
