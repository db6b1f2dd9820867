#include "model/snapshot.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

std::string written(const Snapshot& snapshot) {
    return report::as_snapshot({{}, snapshot.facts, CheckAnswer{}}, snapshot.name, {});
}

void fuzz_snapshot(const std::string& input) {
    static const auto plain = quiet_session({.from = input_path()});
    static const auto building = quiet_session({.from = input_path(), .build = true});
    static const auto picking = quiet_session({.arguments = {"torch"}, .from = input_path()});
    const auto snapshot = parse_snapshot(input);
    try {
        parse_snapshot(written(snapshot));
    } catch (const InputError& refusal) {
        require(false, refusal.what());
    }
    if (input.size() % 7 == 0) run_command(cli::pick_command(), picking, input);
    run_command(cli::check_command(), input.size() % 5 == 0 ? building : plain, input);
}

const FuzzTarget kSnapshotTarget("snapshot", fuzz_snapshot, mutate_json);

}  // namespace
}  // namespace cuwhy::fuzz
