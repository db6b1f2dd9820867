#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "base/message.h"

namespace cuwhy {

/// Something that is known (with its source), absent (we looked), or unknown (with the reason).
/// A default one is unknown and has no reason: nobody looked.
template <class T>
class Fact {
public:
    Fact() = default;
    /// `source` is a file, a call or a flag.
    Fact(T value, std::string source) : value_(std::move(value)), source_(std::move(source)) {}

    static Fact absent() {
        Fact fact;
        fact.absent_ = true;
        return fact;
    }
    static Fact unknown(Message why) {
        Fact fact;
        fact.why_ = std::move(why);
        return fact;
    }
    /// Absent or unknown, as `cause` is.
    template <class Other>
    static Fact lacking_like(const Fact<Other>& cause) {
        return cause.is_absent() ? absent() : unknown(cause.why());
    }
    static Fact if_known(std::optional<T> value, std::string source) {
        return value ? Fact(std::move(*value), std::move(source)) : Fact();
    }

    /// Whether it is known. For a Fact<bool> that would read as "is true", so ask one with `is`.
    explicit operator bool() const
        requires(!std::is_same_v<T, bool>)
    {
        return value_.has_value();
    }
    [[nodiscard]] bool is_absent() const { return absent_; }
    [[nodiscard]] bool is_unknown() const { return !absent_ && !value_; }
    [[nodiscard]] bool is(const T& value) const { return value_ == value; }

    const T& operator*() const { return checked(value_); }
    T& operator*() { return checked(value_); }
    const T* operator->() const { return &checked(value_); }
    T* operator->() { return &checked(value_); }
    [[nodiscard]] const std::optional<T>& value() const { return value_; }
    [[nodiscard]] T value_or(T fallback) const { return value_.value_or(std::move(fallback)); }
    /// Or an empty one. The rules ask this of long lists, so a fact that lasts lends its value.
    [[nodiscard]] const T& value_or() const& {
        static const T empty{};
        return value_ ? *value_ : empty;
    }
    [[nodiscard]] T value_or() const&& { return value_.value_or(T{}); }

    [[nodiscard]] const std::string& source() const { return source_; }
    [[nodiscard]] const Message& why() const { return why_; }

    /// Takes `other` where this says less: a value beats none, and a finding of any kind beats not having looked.
    void fill_from(Fact other) {
        if (!value_ && (other.value_ || (!absent_ && why_.empty()))) *this = std::move(other);
    }

private:
    template <class Optional>
    static auto& checked(Optional& value) {
        if (!value) throw std::logic_error("a fact was used that is not known");
        return *value;
    }

    std::optional<T> value_;
    std::string source_;
    Message why_;
    bool absent_ = false;
};

}  // namespace cuwhy
