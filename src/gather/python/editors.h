#pragma once

#include "gather/python/discovery.h"

/// The Pythons that an editor or a notebook starts, whatever the shell has.
namespace cuwhy::gather {

/// The interpreter that the folder's .vscode/settings.json names.
std::optional<std::string> choice_of_vs_code(const Host& host, const std::string& folder);

/// The user's and the system's kernels, and those in these prefixes. One for Python whose interpreter is gone, or is
/// behind a wrapper, is told in `unread`.
FoundPythons jupyter_kernels(const Host& host, const std::vector<std::string>& prefixes, std::vector<Unknown>& unread);

}  // namespace cuwhy::gather
