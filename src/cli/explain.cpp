#include <utility>

#include "cli/command.h"
#include "cli/explaining.h"
#include "remedy/notebook.h"
#include "text/reader.h"

namespace cuwhy::cli {
namespace {

std::vector<Facts> read_states(const Session& session) {
    const auto& arguments = session.options().arguments;
    if (arguments.size() > 1)
        throw InputError(msg("explain takes one file. To give it the text itself, run \"cuwhy explain\" and paste"));
    const auto path = arguments.empty() ? "-" : arguments.front();
    text::TextReader reader(session.catalog(), true);
    try {
        const auto feed = [&](std::string_view bytes) { reader.feed(bytes); };
        if (const auto& given = session.options().input) {
            feed(*given);
        } else {
            read_input(path, feed);
        }
        return reader.finish();
    } catch (const Damaged& refusal) {
        throw InputError(trouble_with(path == "-" ? render(msg("standard input")) : path, refusal.message()));
    }
}

int run_explain(const Session& session) {
    const Options& options = session.options();
    auto states = read_states(session);
    const bool here = options.here || options.python.executable || options.python.environment || options.root;
    const auto machine = here ? std::optional(session.read_machine()) : std::nullopt;
    for (auto& facts : states) {
        if (machine) facts = merge(without_what_is_known(facts, *machine), *machine);
        // A GPU that is named for a text fills a gap in it: the driver and the place stay the text's.
        Facts supposed = session.supposed();
        if (supposed.gpus && !here) facts.gpus = std::exchange(supposed.gpus, {});
        facts = merge(supposed, facts);
    }
    auto report = explain_states(states, session);
    if (options.notebook) remedy::adapt_to_notebook(report.findings);
    return session.deliver(std::move(report));
}

}  // namespace

CommandSpec explain_command() {
    return {.name = "explain",
            .purpose = msg("What does this error, log or forum post mean?"),
            .examples = {"cuwhy explain error.txt", "python train.py 2>&1 | cuwhy explain --here",
                         "cuwhy explain post.txt --gpu 3060"},
            .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::installing, Flags::ignoring},
            .switches = {{"--here", &Options::here, msg("it happened here: add this machine's facts")},
                         {"--notebook", &Options::notebook, msg("say when a notebook's kernel must be restarted")}},
            .argument_name = "FILE",
            .argument_help = msg("with none, or -, it reads standard input"),
            .run = run_explain};
}

}  // namespace cuwhy::cli
