#pragma once

#include "diagnose/values.h"

namespace cuwhy::diagnose {

/// The values that one lead gives to the cases of a file: those that the cases define, over the detector's, over the
/// common ones, over those that the symptom's wording captured.
class Scope {
public:
    Scope(const Situation& situation, const Lead& lead) : situation_(&situation), lead_(&lead) {}

    [[nodiscard]] Value operator[](std::string_view name) const;
    [[nodiscard]] bool holds(const catalog::When& when) const;

    /// Defines each that can be filled in, unless an earlier case has.
    void define(const std::vector<catalog::Definition>& definitions);
    /// A scope for one sentence or fix, in which these win.
    [[nodiscard]] Scope with(const std::vector<catalog::Definition>& definitions) const;

    // These give nothing where a placeholder has no value.
    [[nodiscard]] std::optional<std::string> fill(std::string_view pattern) const;
    [[nodiscard]] std::optional<std::string> fill(const catalog::Choices& choices) const;
    [[nodiscard]] std::optional<Message> say(const catalog::Text& text) const;

private:
    [[nodiscard]] std::optional<Value> value_of(const catalog::Text& text) const;
    [[nodiscard]] std::optional<Value> value_of(std::string_view pattern, bool is_translated) const;
    [[nodiscard]] bool holds(const catalog::Condition& condition) const;

    const Situation* situation_;
    const Lead* lead_;
    Values defined_;
};

}  // namespace cuwhy::diagnose
