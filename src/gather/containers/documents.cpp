#include "gather/containers/documents.h"

#include "base/text.h"
#include "model/yaml.h"

namespace cuwhy::gather {

Message without_quotations(const InputError& error, const std::string& file) {
    Message message = error.message();
    const auto why = std::ranges::find(message.arguments, "why", &Argument::name);
    if (why == message.arguments.end()) return trouble_with(file, message);
    if (why->phrase.pattern == verbatim("").pattern) why->phrase = msg("it has a syntax error");
    return message;
}

Fact<std::string> read_settings_text(const Host& host, const std::string& file) {
    auto text = host.read(file);
    if (!text || text->size() <= kLargestYaml) return text;
    return Fact<std::string>::unknown(trouble_with(file, msg("it is over 512 KB, too large for such a file")));
}

}  // namespace cuwhy::gather
