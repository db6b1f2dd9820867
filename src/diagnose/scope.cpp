#include "diagnose/scope.h"

#include "base/text.h"

namespace cuwhy::diagnose {
namespace {

/// `*` stands for any text.
bool fits_wildcards(std::string_view word, std::string_view pattern) {
    const auto pieces = split(pattern, '*');
    if (pieces.size() <= 1) return word == pattern;
    if (!word.starts_with(pieces.front())) return false;
    word.remove_prefix(pieces.front().size());
    for (size_t index = 1; index + 1 < pieces.size(); ++index) {
        const size_t at = word.find(pieces[index]);
        if (at == std::string_view::npos) return false;
        word.remove_prefix(at + pieces[index].size());
    }
    return word.ends_with(pieces.back());
}

bool word_fits(const std::string& word, std::string_view pattern) {
    if (pattern.find_first_of("<>=") != 0) return fits_wildcards(word, pattern);
    const auto version = Version::parse(word);
    const auto range = VersionRange::parse(pattern);
    // A nightly is judged as the release that it leads to.
    return version && range && range->admits(version->release());
}

Message phrase_of(const Value& value) {
    return value.phrase.empty() ? verbatim(join(value.words, ", ")) : value.phrase;
}

bool can_be_said(const Value& value) { return !value.words.empty() || !value.phrase.empty(); }

}  // namespace

Value Scope::operator[](std::string_view name) const {
    for (const Values* values : {&defined_, &lead_->values}) {
        if (const auto found = values->find(name); found != values->end()) return found->second;
    }
    if (auto common = common_value(name, *situation_, *lead_)) return std::move(*common);
    return lead_->symptom == nullptr ? "" : lead_->symptom->value(name);
}

bool Scope::holds(const catalog::Condition& condition) const {
    const Value value = (*this)[condition.name];
    std::optional<bool> is_wanted;
    for (const auto written : condition.patterns) {
        const bool is_barred = written.starts_with('!');
        const auto pattern = value.words.empty() ? std::nullopt : fill(written.substr(is_barred ? 1 : 0));
        const bool fits =
            pattern && std::ranges::any_of(value.words, [&](const auto& word) { return word_fits(word, *pattern); });
        if (is_barred && fits) return false;
        if (!is_barred) is_wanted = fits || is_wanted == true;
    }
    return is_wanted.value_or(true);
}

bool Scope::holds(const catalog::When& when) const {
    return when.empty() || std::ranges::any_of(when, [&](const std::vector<catalog::Condition>& conditions) {
               return std::ranges::all_of(conditions, [&](const auto& condition) { return holds(condition); });
           });
}

void Scope::define(const std::vector<catalog::Definition>& definitions) {
    for (const auto& [name, text] : definitions) {
        if (auto value = defined_.contains(name) ? std::nullopt : value_of(text)) defined_[name] = std::move(*value);
    }
}

Scope Scope::with(const std::vector<catalog::Definition>& definitions) const {
    Scope inner = *this;
    for (const auto& [name, text] : definitions) inner.defined_[name] = inner.value_of(text).value_or(Value());
    return inner;
}

std::optional<std::string> Scope::fill(std::string_view pattern) const {
    std::string filled;
    for (size_t at = 0; at < pattern.size(); ++at) {
        const bool is_doubled = pattern.substr(at, 2) == "{{" || pattern.substr(at, 2) == "}}";
        if (is_doubled || pattern[at] != '{') {
            filled += pattern[is_doubled ? ++at : at];
            continue;
        }
        const auto name = before(pattern.substr(at + 1), "}");
        const Value value = (*this)[name];
        if (value.words.empty()) return std::nullopt;
        filled += join(value.words, ", ");
        at += name.size() + 1;
    }
    return filled;
}

std::optional<std::string> Scope::fill(const catalog::Choices& choices) const {
    for (const auto pattern : choices) {
        if (auto filled = fill(pattern)) return filled;
    }
    return std::nullopt;
}

std::optional<Value> Scope::value_of(std::string_view pattern, bool is_translated) const {
    const auto names = catalog::placeholders_in(pattern).value_or(catalog::Choices{});
    if (names.size() == 1 && names.front().size() + 2 == pattern.size()) {
        auto value = (*this)[names.front()];
        return can_be_said(value) ? std::optional(std::move(value)) : std::nullopt;
    }
    if (!is_translated) {
        const auto filled = fill(pattern);
        return filled ? std::optional(Value(*filled)) : std::nullopt;
    }
    Message sentence{pattern};
    for (const auto name : names) {
        const Value value = (*this)[name];
        if (!can_be_said(value)) return std::nullopt;
        sentence.arguments.push_back(value.phrase.empty() ? Argument(name, join(value.words, ", "))
                                                          : Argument(name, value.phrase));
    }
    return Value(std::move(sentence));
}

std::optional<Value> Scope::value_of(const catalog::Text& text) const {
    if (!holds(text.when)) return std::nullopt;
    const auto inner = text.values.empty() ? std::nullopt : std::optional(with(text.values));
    for (const auto pattern : text.choices) {
        if (auto value = (inner ? *inner : *this).value_of(pattern, text.is_translated)) return value;
    }
    return std::nullopt;
}

std::optional<Message> Scope::say(const catalog::Text& text) const {
    const auto value = value_of(text);
    return value ? std::optional(phrase_of(*value)) : std::nullopt;
}

}  // namespace cuwhy::diagnose
