#pragma once

#include <string>
#include <string_view>

namespace cuwhy {

constexpr char32_t kInvalidCharacter = 0xFFFFFFFF;

/// Takes one character off the front of UTF-8 text. A malformed one costs one byte and gives kInvalidCharacter.
char32_t take_character(std::string_view& text);
void append_character(std::string& text, char32_t character);

/// A text file's content as UTF-8, whether it was saved as UTF-8, with a byte order mark, or as UTF-16.
std::string decode_text(std::string_view bytes);

/// The text with everything that could steer a terminal, and every malformed byte, spelled out as an escape.
std::string printable(std::string_view text);

/// Terminal columns: two for a Chinese, Japanese or Korean character.
size_t display_width(std::string_view text);

}  // namespace cuwhy
