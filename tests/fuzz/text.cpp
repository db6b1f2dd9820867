#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

void fuzz_text(const std::string& input) { render_report(engine::explain(input, plain_terms())); }

const FuzzTarget kTextTarget("text", fuzz_text);

}  // namespace
}  // namespace cuwhy::fuzz
