#include "base/message.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include "base/translation.h"

namespace cuwhy {

Message msg(const char* pattern, std::vector<Argument> arguments) { return {pattern, std::move(arguments)}; }

Message verbatim(std::string_view text) { return {"{text}", {{"text", text}}}; }

std::string render(const Message& message) {
    fmt::dynamic_format_arg_store<fmt::format_context> values;
    for (const auto& argument : message.arguments) {
        const std::string name(argument.name);
        const std::string text = argument.phrase.empty() ? argument.text : render(argument.phrase);
        values.push_back(fmt::arg(name.c_str(), text));
    }
    return fmt::vformat(translated(message.pattern), values);
}

}  // namespace cuwhy
