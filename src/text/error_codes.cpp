#include "text/error_codes.h"

#include <re2/re2.h>

#include "base/text.h"

namespace cuwhy::text {
namespace {

using catalog::ErrorCode;
using Apis = std::vector<std::string_view>;

/// "invalid argument" is CUDA's only in a line that names CUDA, one of its calls or a kernel's file. A path does not.
bool speaks_of_cuda(const std::string& line) {
    static const RE2 pattern(
        R"re((?i:(?:^|[^\w/\\.-])(?:\w*_|\w*check|py|call|th)?(?:cuda|cudnn|cublas|thrust|gpu ?(?:assert|err|check|fail)))|failed (?:on \w+ step|to synchronize)|\bcu[A-Z][a-z]|\.cuh?\b)re",
        RE2::Latin1);
    return RE2::PartialMatch(line, pattern);
}

/// The tables that the error of such a call is in, the likeliest first.
Apis apis_of(const std::string& call) {
    const auto name = lower(call);
    if (name.starts_with("cublas")) return {"cublas"};
    if (name.starts_with("cudnn")) return {"cudnn-8", "cudnn-9"};
    if (name.starts_with("nvml")) return {"nvml"};
    if (name.starts_with("cu") && !name.starts_with("cuda")) return {"driver", "runtime"};
    return {"runtime", "runtime-before-10.1", "driver"};
}

/// The error with the longest message that the text has.
const ErrorCode* error_said_in(const std::string& text, const Apis& apis, const catalog::Catalog& catalog) {
    const ErrorCode* found = nullptr;
    size_t longest = 0;
    for (const auto& row : catalog.error_codes) {
        if (!includes(apis, row.api)) continue;
        for (const auto message : {trim(row.meaning, "."), trim(row.older_message, ".")}) {
            if (message.size() <= longest || !contains(text, message)) continue;
            found = &row;
            longest = message.size();
        }
    }
    return found;
}

/// Where CUDA 10.1 gave a number to another error, the one that programs really meet is meant.
const ErrorCode* error_numbered(int number, const Apis& apis, const catalog::Catalog& catalog) {
    for (const auto api : apis) {
        const auto* error = catalog.error_code(api, number);
        if (error != nullptr && !contains(lower(error->name), "profiler") && !contains(error->name, "Translation"))
            return error;
    }
    return nullptr;
}

/// The old and the new numbers of the runtime collide, so the message is trusted before the number.
const ErrorCode* error_of(const Symptom& symptom, const catalog::Catalog& catalog) {
    if (const auto xid = to_int(symptom.value("xid"))) return catalog.error_code("xid", *xid);
    if (const auto name = symptom.value("name"); !name.empty()) return catalog.error_named(name);
    const auto line = symptom.surroundings.empty() ? symptom.text : symptom.surroundings;
    const auto apis = apis_of(symptom.value("call"));
    // Programs pass cuBLAS's messages on as CUDA's.
    const auto worded = apis.front() == "nvml" ? apis : Apis{"runtime", "cublas"};
    if (const auto words = symptom.value("common_words"); !words.empty())
        return speaks_of_cuda(line) ? error_said_in(words, worded, catalog) : nullptr;
    if (const auto* said = error_said_in(symptom.value("message"), worded, catalog)) return said;
    const auto number = to_int(symptom.value("number"));
    if (!number || *number == 0) return nullptr;
    const auto* said = error_said_in(line, worded, catalog);
    return said != nullptr && said->code != 0 ? said : error_numbered(*number, apis, catalog);
}

}  // namespace

std::optional<Symptom> with_error_code_read(Symptom symptom, const catalog::Catalog& catalog) {
    symptom.id = "error-code";
    const auto* error = error_of(symptom, catalog);
    if (error == nullptr) {
        const auto name = symptom.value("name");
        return name.empty() || name.ends_with("SUCCESS") ? std::nullopt : std::optional(std::move(symptom));
    }
    if (error->code == 0) return std::nullopt;
    if (!error->symptom.empty()) symptom.id = error->symptom;
    // The driver and the runtime have two names for one error, and a case should need only one.
    const auto* twin = error->api == "driver" ? catalog.error_code("runtime", error->code) : nullptr;
    symptom.values["name"] = error->api == "xid" ? "Xid " + std::to_string(error->code) : error->name;
    symptom.values["runtime_name"] = twin != nullptr ? twin->name : error->name;
    symptom.values["meaning"] = error->meaning;
    return symptom;
}

}  // namespace cuwhy::text
