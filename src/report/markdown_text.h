#pragma once

#include <string>
#include <string_view>

/// Printable text, spelled so that Markdown shows it as it is.
namespace cuwhy::report {

/// For a paragraph, a heading or a cell of a table.
std::string markdown_text(std::string_view text);
/// For the inside of <summary>, where Markdown is not read, and mentions still are.
std::string markdown_summary(std::string_view text);
/// A code block that nothing in the text can end.
std::string markdown_fence(std::string_view text, std::string_view language);

}  // namespace cuwhy::report
