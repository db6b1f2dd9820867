#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/host.h"

namespace cuwhy::cli {

/// One zip archive, of the files of po/. The build embeds it.
std::vector<std::string_view> translation_archives();

/// `en`, then one for each of those files.
std::vector<std::string> language_codes();

/// From now on, messages are in this language; without one, in the user's own.
void choose_language(const std::optional<std::string>& code, const Host& host);

/// The code of the one that was chosen.
std::string language_in_use();

}  // namespace cuwhy::cli
