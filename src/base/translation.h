#pragma once

#include <string_view>

/// One language is spoken in a process, as with gettext.
namespace cuwhy {

/// Takes the text of a .po file. With an empty one, messages are English again.
void use_translations(std::string_view po_file);

/// The pattern itself where there is no translation.
std::string_view translated(std::string_view pattern);

}  // namespace cuwhy
