#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gather/host.h"

namespace cuwhy::cli {

/// The files of po/, by name. The build embeds them.
std::map<std::string_view, std::string_view> translation_files();

/// `en`, then one for each of those files.
std::vector<std::string> language_codes();

/// From now on, messages are in this language; without one, in the user's own.
void choose_language(const std::optional<std::string>& code, const gather::Host& host);

}  // namespace cuwhy::cli
