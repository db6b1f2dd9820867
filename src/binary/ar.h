#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace cuwhy::binary {

constexpr std::string_view kArchiveMagic = "!<arch>\n";
constexpr std::string_view kThinArchiveMagic = "!<thin>\n";

/// Visits the members of a static library in the order of the file.
void for_each_archive_member(ByteSource& source, const std::function<void(ByteSource&)>& visit);

/// The files that a thin archive names, relative to its own folder.
std::vector<std::string> thin_archive_members(ByteSource& source);

}  // namespace cuwhy::binary
