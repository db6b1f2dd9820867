
#include "cli/command.h"

namespace cuwhy::cli {
namespace {

std::vector<Facts> read_states(const Session& session) {
    const auto& arguments = session.options().arguments;
    if (arguments.size() > 1)
        throw InputError(msg("explain takes one file. To give it the text itself, run \"cuwhy explain\" and paste"));
    const auto path = arguments.empty() ? "-" : arguments.front();
    text::TextReader reader(session.catalog(), true, text::kThreads);
    try {
        read_input(path, [&](std::string_view bytes) { reader.feed(bytes); });
        return reader.finish();
    } catch (const Damaged& refusal) {
        throw InputError(trouble_with(path == "-" ? render(msg("standard input")) : path, refusal.message()));
    }
}

int run_explain(const Session& session) {
    // The machine is read last, once a program that is piped in has ended.
    auto states = read_states(session);
    return session.deliver(engine::explain(std::move(states), session.terms(), origin_of_text(session)));
}

}  // namespace

engine::Origin origin_of_text(const Session& session) {
    const Options& options = session.options();
    const bool here = options.here || options.python.executable || options.python.environment || options.root;
    return {here ? std::optional(session.read_machine()) : std::nullopt, options.notebook};
}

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
