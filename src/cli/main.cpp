#include <span>

#include "base/unicode.h"
#include "cli/parser.h"
#include "cli/terminal.h"

namespace cuwhy::cli {
namespace {

int run(std::vector<std::string> arguments) {
    const std::vector<CommandSpec> commands{check_command(), explain_command(), run_command(),  probe_command(),
                                            env_command(),   pick_command(),    lint_command(), fix_command(),
                                            scan_command(),  doc_command()};
    auto invocation = parse_command_line(commands, std::move(arguments));
    if (invocation.command != nullptr) return invocation.command->run(Session(std::move(invocation.options)));
    print(Stream::out, invocation.text);
    return kNoError;
}

int complain(const Message& problem, const std::vector<std::string>& choices = {}) {
    auto text = "cuwhy: " + printable(render(problem)) + "\n";
    for (const auto& choice : choices) text += "  " + printable(choice) + "\n";
    print(Stream::error, text);
    return kBadInput;
}

}  // namespace
}  // namespace cuwhy::cli

int main(int argc, char** argv) {
    using namespace cuwhy;
    const std::span words(argv, static_cast<size_t>(argc));
    try {
        return cli::run({words.begin() + std::min(argc, 1), words.end()});
    } catch (const InputError& error) {
        return cli::complain(error.message(), error.choices());
    } catch (const std::exception& error) {
        return cli::complain(msg("a bug in cuwhy stopped it: {what}", {{"what", error.what()}}));
    }
}
