
#include "act/trials.h"
#include "cli/command.h"

namespace cuwhy::cli {
namespace {

int run_probe(const Session& session) {
    auto request = session.request();
    request.want_python = session.options().framework;
    return session.deliver(
        act::try_gpus(session.read_machine(request), request.want_python, request.driver_timeout, session.terms()));
}

}  // namespace

CommandSpec probe_command() {
    return {.name = "probe",
            .purpose = msg("Does a kernel really run on each GPU?"),
            .examples = {"cuwhy probe", "cuwhy probe --framework"},
            .flags = {Flags::environment, Flags::installing, Flags::ignoring},
            .switches = {{"--framework", &Options::framework, msg("have each framework compute on the GPU too")}},
            .run = run_probe};
}

}  // namespace cuwhy::cli
