#pragma once

#include "base/error.h"
#include "host/host.h"

namespace cuwhy::gather {

/// A parser's own words quote the file, which may hold a password. This keeps only the line, and a limit's name.
Message without_quotations(const InputError& error, const std::string& file);

/// Unknown where it is over 512 KB.
Fact<std::string> read_settings_text(const Host& host, const std::string& file);

/// What `take` makes of a file's text. Unknown where that throws an InputError.
template <class Take>
auto read_document(const Host& host, const std::string& file, Take take) -> Fact<decltype(take(std::string()))> {
    using Result = Fact<decltype(take(std::string()))>;
    const auto text = read_settings_text(host, file);
    if (!text) return Result::lacking_like(text);
    try {
        return {take(*text), file};
    } catch (const InputError& error) {
        return Result::unknown(without_quotations(error, file));
    }
}

}  // namespace cuwhy::gather
