#include "act/peers.h"
#include "act/probe.h"
#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"
#include "cli/parser.h"
#include "cli/process.h"
#include "gather/machine/driver_calls.h"
#include "gather/machine/health_calls.h"

namespace cuwhy::cli {
namespace {

/// pipx and uvx make an environment for cuwhy alone. It is not the user's, though uvx puts it first on PATH.
void leave_own_environment(const Host& host) {
    const auto folder = path::parent(own_executable());
    const auto prefix = path::parent(folder);
    const bool is_a_tools = host.exists(path::join(prefix, "pipx_metadata.json")) ||
                            host.exists(path::join(prefix, "uv-receipt.toml")) ||
                            path::filename(path::parent(prefix)).starts_with("archive-v");
    if (!is_a_tools) return;
    auto entries = host.folders_in("PATH");
    std::erase_if(entries, [&](const std::string& entry) { return host.real_path(entry) == host.real_path(folder); });
    set_variable("PATH", join(entries, path::list_separator(host.is_windows())));
}

int run(std::vector<std::string> arguments) {
    const auto host = live_host();
    leave_own_environment(*host);
    auto invocation = parse_command_line(std::move(arguments), *host);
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

int run_or_complain(std::vector<std::string> arguments) {
    try {
        return run(std::move(arguments));
    } catch (const InputError& error) {
        return complain(error.message(), error.choices());
    } catch (const std::bad_alloc&) {
        return complain(msg("there is not enough memory to go on"));
    } catch (const std::exception& error) {
        return complain(msg("a bug in cuwhy stopped it: {what}", {{"what", error.what()}}));
    }
}

}  // namespace
}  // namespace cuwhy::cli

int main(int argc, char** argv) {
    using namespace cuwhy;
    auto arguments = cli::own_arguments({argv, static_cast<size_t>(argc)});
    Child::serve(arguments,
                 {gather::kAskNvml, gather::kAskLibcuda, gather::kAskHealth, act::kRunKernel, act::kCopyBetween});
    const int status = cli::run_or_complain(std::move(arguments));
    keep_window_open();
    return status;
}
