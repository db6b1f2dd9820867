#include "base/text.h"
#include "compare/hostlist.h"
#include "fuzz.h"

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
    static const auto session = quiet_session({.arguments = {input_path()}, .expect = "n[1-3]"});
    attempt([&] { fuzz_host_range(before(input, "\n")); });
    run_command(cli::fleet_command(), session, input);
}

const FuzzTarget kFleetTarget("fleet", fuzz_fleet);

}  // namespace
}  // namespace cuwhy::fuzz
