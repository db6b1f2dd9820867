#include "model/json_limits.h"

#include <utility>

#include "base/error.h"

namespace cuwhy {

size_t measure_json(std::string_view text) {
    constexpr int kDeepest = 32;
    // The time to parse an object grows with the square of its keys.
    constexpr size_t kMostKeys = 30'000;
    constexpr size_t kMostValues = 100'000;
    int depth = 0;
    size_t keys = 0;
    size_t values = 0;
    bool in_string = false;
    bool escaped = false;
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '\r' || c == '\n' || std::exchange(escaped, false)) continue;
        escaped = in_string && c == '\\';
        in_string = in_string != (c == '"');
        if (in_string) continue;
        const bool opens = c == '{' || c == '[';
        if (opens && ++depth > kDeepest) throw InputError(msg("it is nested too deep: more than 32 levels"));
        if ((c == ':' && ++keys > kMostKeys) || ((opens || c == ',') && ++values > kMostValues))
            throw InputError(msg("it has more than 30,000 keys, or more than 100,000 values"));
        if ((c == '}' || c == ']') && --depth <= 0) return at + 1;
    }
    return std::string_view::npos;
}

}  // namespace cuwhy
