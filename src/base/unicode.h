#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cuwhy {

constexpr char32_t kReplacementCharacter = 0xFFFD;

enum class Encoding : uint8_t { utf8, utf16_little, utf16_big };

/// Takes the byte order mark off the front, and returns what it says. With none, that is UTF-8.
Encoding take_mark(std::string_view& bytes);
/// Valid UTF-8. What is malformed is replaced, and costs none of the ASCII around it.
std::string to_utf8(std::string_view bytes, Encoding encoding);
/// Throws Damaged, with the remedy, when this is the start of UTF-16 that has no mark.
void refuse_unmarked_utf16(std::string_view bytes);

/// A file that the user gave, as valid UTF-8. Throws InputError, with its name, when it cannot be read so.
std::string decode_file(std::string_view name, std::string_view bytes);
/// A file of the machine. Unless it is UTF-16, its bytes stay as they are, since a path in it need not be UTF-8.
std::string decode_text(std::string_view bytes);

/// Takes one character off the front of UTF-8 text. A malformed one costs one byte and gives kReplacementCharacter.
char32_t take_character(std::string_view& text);
void append_character(std::string& text, char32_t character);

/// The text with everything that could steer a terminal, and every malformed byte, spelled out as an escape.
std::string printable(std::string_view text);

/// Terminal columns: two for a Chinese, Japanese or Korean character.
size_t display_width(std::string_view text);

}  // namespace cuwhy
