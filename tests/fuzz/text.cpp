#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

void fuzz_text(const std::string& input) {
    static const auto session = quiet_session({.arguments = {input_path()}});
    run_command(cli::explain_command(), session, input);
}

const FuzzTarget kTextTarget("text", fuzz_text);

}  // namespace
}  // namespace cuwhy::fuzz
