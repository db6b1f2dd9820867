#include "files/scan.h"

#include "cli/command.h"
#include "diagnose/files.h"
#include "terminal/progress_bar.h"

namespace cuwhy::cli {
namespace {

ScanAnswer scan_with_progress(const Session& session) {
    ProgressBar bar;
    const files::Progress progress = [&](double done, const std::string& path) { bar.update(done, path); };
    return files::scan(session.host(), session.options().arguments, session.options().deep,
                       bar.is_visible() ? progress : nullptr);
}

int run_scan(const Session& session) {
    if (session.options().arguments.empty()) throw InputError(msg("name a file, a wheel or a folder: cuwhy scan PATH"));
    auto answer = scan_with_progress(session);
    auto findings = diagnose::judge_files({session.terms().supposed(), session.catalog()}, answer);
    return session.deliver({session.terms().without_ignored(std::move(findings)), std::nullopt, std::move(answer)});
}

}  // namespace

CommandSpec scan_command() {
    return {.name = "scan",
            .purpose = msg("Which GPUs do these libraries, wheels or folders have code for?"),
            .examples = {"cuwhy scan .venv --gpu 4090", "cuwhy scan flash_attn-2.8.3-cp312-cp312-linux_x86_64.whl",
                         "cuwhy scan --deep libcufft.so.12 --json"},
            .flags = {Flags::gpu, Flags::root, Flags::ignoring},
            .switches = {{"--deep", &Options::deep, msg("search whole files, for code in unusual places")}},
            .argument_name = "PATH",
            .argument_help = msg("libraries, objects, wheels or folders"),
            .run = run_scan};
}

}  // namespace cuwhy::cli
