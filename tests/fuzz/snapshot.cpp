#include "model/snapshot.h"

#include "fuzz.h"
#include "gather/snapshots.h"

namespace cuwhy::fuzz {
namespace {

std::string written(const Snapshot& snapshot) {
    return report::as_snapshot({{}, snapshot.facts, CheckAnswer{}}, snapshot.name, {});
}

void fuzz_snapshot(const std::string& input) {
    const auto& terms = plain_terms();
    auto snapshot = gather::snapshot_in("input", input, terms.catalog());
    try {
        parse_snapshot(written(snapshot));
    } catch (const InputError& refusal) {
        require(false, refusal.what());
    }
    if (input.size() % 7 == 0)
        attempt([&] { render_report(engine::pick(engine::requests_in({"torch"}, terms), terms, snapshot.facts)); });
    if (input.size() % 5 == 0) snapshot.facts.build_tools = std::move(snapshot.build_tools);
    render_report(engine::check(snapshot.facts, terms));
}

const FuzzTarget kSnapshotTarget("snapshot", fuzz_snapshot, mutate_json);

}  // namespace
}  // namespace cuwhy::fuzz
