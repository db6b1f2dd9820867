#pragma once

#include <toml++/toml.h>

#include "gather/project/readers.h"

namespace cuwhy::gather {

using TomlView = toml::node_view<const toml::node>;

toml::table parse_toml(ProjectReader& reader, const std::string& file);

/// The text of a string, and where it stands; empty for anything else.
Written written_in(const std::string& file, TomlView node);
/// The elements of an array, or the node itself.
std::vector<TomlView> elements_of(TomlView node);

}  // namespace cuwhy::gather
