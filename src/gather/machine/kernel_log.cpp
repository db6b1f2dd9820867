#include "gather/machine/kernel_log.h"

#include <re2/re2.h>

#include "base/text.h"
#include "text/reader.h"

namespace cuwhy::gather {
namespace {

/// The lines about each GPU. A message names its GPU in its first line, or not at all.
std::map<std::string, std::string> by_address(const std::vector<std::string>& log) {
    static const RE2 pattern(R"(\b([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2})\b)", RE2::Latin1);
    std::map<std::string, std::string> texts;
    std::string address;
    for (const auto& line : log) {
        if (!RE2::PartialMatch(lower(line), pattern, &address) && line.starts_with("NVRM: The ")) address.clear();
        texts[address] += line + "\n";
    }
    return texts;
}

}  // namespace

void read_kernel_symptoms(KernelState& kernel, const catalog::Catalog& catalog) {
    if (kernel.log.value_or().empty()) return;
    for (const auto& [address, text] : by_address(*kernel.log)) {
        text::TextReader reader(catalog, false);
        reader.feed(text);
        for (auto states = reader.finish(); auto& symptom : states.front().symptoms) {
            symptom.source = kernel.log.source();
            symptom.values["address"] = address;
            if (symptom.is_failure) kernel.symptoms.push_back(std::move(symptom));
        }
    }
}

}  // namespace cuwhy::gather
