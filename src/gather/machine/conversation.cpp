#include "gather/machine/conversation.h"

#include "base/text.h"

namespace cuwhy::gather {

void Conversation::say(std::string_view key, std::string_view value) const {
    (*send_)(std::string(key) + " " + replace_all(value, "\n", " ") + "\n");
}

bool Conversation::load(DriverApi api) {
    say("call", "dlopen");
    api_ = api;
    std::string why_not;
    library_ = open_library(api, why_not);
    if (library_ != nullptr) return true;
    say("text", why_not);
    say("no-library");
    return false;
}

void Conversation::give_up(std::optional<int> result) const {
    const char* words = nullptr;
    if (result && api_ == DriverApi::nvml) {
        if (auto* explain = find<nvidia::NvmlErrorText>("nvmlErrorString")) words = explain(*result);
    } else if (result) {
        if (auto* explain = find<nvidia::CuErrorName>("cuGetErrorName")) explain(*result, &words);
    }
    if (words != nullptr) say("text", words);
    say(result ? "refused" : "lacks", std::to_string(result.value_or(0)));
}

}  // namespace cuwhy::gather
