#pragma once

#include "host/host.h"

namespace cuwhy::gather {

/// Whether one of these paths is there, for a rule that concludes something from its being missing. Behind a folder
/// that may not be entered, that is unknown.
inline Fact<bool> presence_of(const Host& host, const std::vector<std::string>& paths) {
    Fact<bool> answer(false, "");
    for (const auto& path : paths) {
        const auto kind = host.kind(path);
        if (kind) return {true, ""};
        if (kind.is_unknown()) answer = Fact<bool>::unknown(kind.why());
    }
    return answer;
}

}  // namespace cuwhy::gather
