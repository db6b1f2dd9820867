#pragma once

#include "model/toml.h"
#include "project/readers.h"

namespace cuwhy::project {

using TomlView = toml::node_view<const toml::node>;

/// The text of a string, and where it stands; empty for anything else.
Written written_in(const std::string& file, TomlView node);
/// The elements of an array, or the node itself.
std::vector<TomlView> elements_of(TomlView node);

}  // namespace cuwhy::project
