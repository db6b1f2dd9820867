#include "base/translation.h"

#include <map>
#include <string>

#include "base/text.h"

namespace cuwhy {
namespace {

using Translations = std::map<std::string, std::string, std::less<>>;

Translations& current_translations() {
    static Translations translations;
    return translations;
}

/// The text between the quotes of a line.
std::string unquoted(std::string_view line) {
    const auto quoted = after(line.substr(0, line.rfind('"')), "\"");
    std::string text;
    for (size_t at = 0; at < quoted.size(); ++at) {
        const bool is_escape = quoted[at] == '\\' && at + 1 < quoted.size();
        const char c = quoted[is_escape ? ++at : at];
        text += is_escape && c == 'n' ? '\n' : c;
    }
    return text;
}

}  // namespace

void use_translations(std::string_view po_file) {
    auto& translations = current_translations();
    translations.clear();
    std::string english;
    std::string* continued = &english;
    for (const auto line : words(po_file, "\r\n")) {
        if (line.starts_with("msgid ")) continued = &english.erase();
        if (line.starts_with("msgstr ")) continued = &translations[english];
        if (!line.starts_with('#')) *continued += unquoted(line);
    }
    // The empty message has the file's header.
    std::erase_if(translations, [](const auto& entry) { return entry.first.empty() || entry.second.empty(); });
}

std::string_view translated(std::string_view pattern) {
    const auto found = current_translations().find(pattern);
    return found == current_translations().end() ? pattern : found->second;
}

}  // namespace cuwhy
