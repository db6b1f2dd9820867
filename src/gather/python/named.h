#pragma once

#include "host/host.h"
#include "model/facts.h"

/// The Python that a text, or a list of mapped files, names by its paths. Those are only read, never run.
namespace cuwhy::gather {

/// The interpreter on this machine that takes packages from a site-packages folder. `likely` is tried first.
std::optional<std::string> interpreter_of_site(const Host& host, const std::string& site,
                                               const std::optional<std::string>& likely);

/// The interpreter that printed a text. Unknown when the text names none; absent when it is not on this machine.
Fact<std::string> interpreter_of_text(const Host& host, const Facts& text, const std::optional<std::string>& likely);

}  // namespace cuwhy::gather
