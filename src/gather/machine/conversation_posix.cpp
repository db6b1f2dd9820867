#include <dlfcn.h>

#include "base/text.h"
#include "gather/machine/conversation.h"

namespace cuwhy::gather {

void Conversation::say(std::string_view key, std::string_view value) const {
    (*send_)(std::string(key) + " " + replace_all(value, "\n", " ") + "\n");
}

bool Conversation::load(const std::string& name) {
    say("call", "dlopen");
    is_nvml_ = contains(name, "-ml");
    library_ = dlopen(name.c_str(), RTLD_LAZY);
    if (library_ != nullptr) return true;
    say("text", dlerror());
    say("no-library");
    return false;
}

void* Conversation::symbol(const char* name) const { return dlsym(library_, name); }

void Conversation::give_up(std::optional<int> result) const {
    const char* words = nullptr;
    if (result && is_nvml_) {
        if (auto* explain = find<nvidia::NvmlErrorText>("nvmlErrorString")) words = explain(*result);
    } else if (result) {
        if (auto* explain = find<nvidia::CuErrorName>("cuGetErrorName")) explain(*result, &words);
    }
    if (words != nullptr) say("text", words);
    say(result ? "refused" : "lacks", std::to_string(result.value_or(0)));
}

}  // namespace cuwhy::gather
