#include "report/html_parts.h"
#include "report/outline.h"

namespace cuwhy::report {

std::string html_text(std::string_view text) {
    std::string result;
    for (const char c : text) {
        switch (c) {
            case '&': result += "&amp;"; break;
            case '<': result += "&lt;"; break;
            case '>': result += "&gt;"; break;
            case '"': result += "&quot;"; break;
            default: result += c;
        }
    }
    return result;
}

std::string html_text(const Message& message, const Style& style) { return html_text(shareable(message, style)); }

std::string element(std::string_view tag, std::string_view classes, std::string_view content,
                    std::string_view attributes) {
    auto result = std::string("<").append(tag);
    if (!classes.empty()) result.append(" class=\"").append(classes).append("\"");
    if (!attributes.empty()) result.append(" ").append(attributes);
    return result.append(">").append(content).append("</").append(tag).append(">");
}

}  // namespace cuwhy::report
