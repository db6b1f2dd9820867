#define TOML_IMPLEMENTATION
#include "gather/project/toml.h"

namespace cuwhy::gather {

toml::table parse_toml(ProjectReader& reader, const std::string& file) {
    try {
        return toml::parse(reader.text_of(file));
    } catch (const toml::parse_error& error) {
        throw_syntax_error({file, static_cast<int>(error.source().begin.line)}, verbatim(error.description()));
    }
}

Written written_in(const std::string& file, TomlView node) {
    return {node.value_or(std::string()), {file, node ? static_cast<int>(node.node()->source().begin.line) : 0}};
}

std::vector<TomlView> elements_of(TomlView node) {
    if (!node.is_array()) return node ? std::vector{node} : std::vector<TomlView>{};
    std::vector<TomlView> elements;
    for (const auto& element : *node.as_array()) elements.emplace_back(element);
    return elements;
}

}  // namespace cuwhy::gather
