#include "base/text.h"
#include "compare/hostlist.h"
#include "fuzz.h"
#include "gather/snapshots.h"

namespace cuwhy::fuzz {
namespace {

void fuzz_host_range(std::string_view range) {
    constexpr size_t kMostCompared = 2000;
    auto hosts = compare::hosts_in(range);
    if (hosts.size() > kMostCompared) return;
    auto again = compare::hosts_in(compare::host_range(hosts));
    std::ranges::sort(hosts);
    std::ranges::sort(again);
    require(hosts == again, "a range names the hosts that it was made of");
}

/// The output of launchers. The first line is also taken for a range of hosts.
void fuzz_fleet(const std::string& input) {
    attempt([&] { fuzz_host_range(before(input, "\n")); });
    auto nodes =
        gather::read_fleet(MemoryHost({}), plain_terms().catalog(),
                           {.paths = {"-"},
                            .read = [&](const std::string& /*path*/, const auto& take) { take(input); },
                            .key_of = [](const Facts& facts) { return engine::group_key(facts, plain_terms()); },
                            .expected = "n[1-3]"});
    render_report(engine::judge_fleet(std::move(nodes), plain_terms()));
}

const FuzzTarget kFleetTarget("fleet", fuzz_fleet);

}  // namespace
}  // namespace cuwhy::fuzz
