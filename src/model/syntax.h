#pragma once

#include "base/error.h"
#include "model/finding.h"

namespace cuwhy {

inline Message at_line(const Location& place, Message why) {
    return msg("{file}:{line}: {why}", {{"file", place.file}, {"line", place.line}, {"why", std::move(why)}});
}

[[noreturn]] inline void throw_syntax_error(const Location& place, Message why) {
    throw InputError(at_line(place, std::move(why)));
}

/// Of TOML or YAML.
inline void limit_nesting(const Location& place, size_t depth) {
    constexpr size_t kMostLevels = 32;
    if (depth > kMostLevels) throw_syntax_error(place, msg("it is nested too deep: more than 32 levels"));
}

}  // namespace cuwhy
