#include "engine/job.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

/// Rank 0 is made up, and the input is the dump or the log of ranks 1 and 2.
void fuzz_job(const std::string& input) {
    constexpr std::string_view kUsual =
        R"({"version":"2.10","pg_config":{"0":{"ranks":"[0, 1, 2]"}},"entries":[{"process_group":["0"],)"
        R"("collective_seq_id":1,"profiling_name":"nccl:all_reduce","input_sizes":[[4]],"state":"started"}]})";
    job::JobReader reader(plain_terms().catalog(), text::kNoThreads, false);
    reader.read("trace_0", 0, [&](const auto& take) { take(kUsual); });
    for (const int rank : {1, 2}) attempt([&] { reader.read("file", rank, [&](const auto& take) { take(input); }); });
    const Report report =
        engine::explain_job(reader.job, plain_terms(), [](const std::vector<Facts>&) { return engine::Origin{}; });
    for (const auto& finding : report.findings) require(finding.rank.value_or(0) >= 0, "a rank is not negative");
    render_report(report);
}

const FuzzTarget kJobTarget("job", fuzz_job);

}  // namespace
}  // namespace cuwhy::fuzz
