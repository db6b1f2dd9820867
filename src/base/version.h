#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

/// A version of anything: `12.6`, `535.104.05`, `2.6.0a0+git1234`. It may be partial (`11`).
/// Its operators compare the numbers alone, so a nightly equals the release that it leads to; `pep440_order` does not.
class Version {
public:
    Version() = default;
    Version(std::initializer_list<int> numbers);

    /// As Python packages spell versions (PEP 440).
    static std::optional<Version> parse(std::string_view text);
    /// Numbers and dots only.
    static std::optional<Version> parse_plain(std::string_view text);
    /// The numbers at the start of a longer text.
    static std::optional<Version> parse_leading(std::string_view text);
    /// CUDA's own encoding: 12060 is 12.6.
    static Version from_cuda_number(int number) { return {number / 1000, number % 1000 / 10}; }

    /// Zero where the version does not say.
    [[nodiscard]] int operator[](size_t index) const { return numbers_.at(index); }
    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] int epoch() const { return epoch_; }
    /// Without `rc1`, `.post1`, `.dev1` and the local tag.
    [[nodiscard]] Version release() const;
    /// Filled up with zeros.
    [[nodiscard]] Version first(size_t count) const;
    /// Not filled up.
    [[nodiscard]] Version up_to(size_t count) const { return first(count < size_ ? count : size_); }
    /// The first two numbers.
    [[nodiscard]] Version series() const { return first(2); }
    [[nodiscard]] bool starts_with(const Version& prefix) const { return first(prefix.size()) == prefix; }
    /// True only if it holds however this version goes on: `525` is not surely below `525.60.13`.
    [[nodiscard]] bool surely_below(const Version& other) const { return *this < other.first(size_); }

    /// As it was written, without the local tag.
    [[nodiscard]] const std::string& text() const { return text_; }
    /// What follows the `+`.
    [[nodiscard]] const std::string& local() const { return local_; }
    [[nodiscard]] std::string full_text() const { return local_.empty() ? text_ : text_ + "+" + local_; }
    [[nodiscard]] bool is_prerelease() const;

    bool operator==(const Version& other) const { return numbers_ == other.numbers_; }
    std::strong_ordering operator<=>(const Version& other) const { return numbers_ <=> other.numbers_; }

private:
    void push(int number);

    /// Further numbers are only in the text.
    std::array<int, 6> numbers_{};
    int epoch_ = 0;
    unsigned size_ = 0;
    std::string text_;
    std::string local_;
};

/// The order in which pip sorts: `1.0.dev1`, `1.0rc1`, `1.0`, `1.0+cpu`, `1.0.post1`, `1!0.5`.
std::strong_ordering pep440_order(const Version& one, const Version& other);

/// Conditions as PEP 440 has them: `>=2.1,<3`, `==2.9.*`, `==2.9.0+cu126`. With none, every version fits.
class VersionRange {
public:
    static std::optional<VersionRange> parse(std::string_view text);

    /// As pip judges what is installed: being a pre-release is no fault.
    [[nodiscard]] bool admits(const Version& version) const;
    /// Whatever its local tag turns out to be: `==2.9.0+cu126` admits some build of `2.9.0`.
    [[nodiscard]] bool admits_some_build_of(const Version& version) const;
    /// Otherwise pip chooses a pre-release only when nothing else fits.
    [[nodiscard]] bool names_prerelease() const;
    /// The version after `==`, if there is one.
    [[nodiscard]] std::optional<Version> pin() const;
    /// The oldest that it names, after `>=` or `==`.
    [[nodiscard]] std::optional<Version> floor() const;
    /// Whether everything that it admits is newer than `version`.
    [[nodiscard]] bool lies_above(const Version& version) const;
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    enum class Operator : char {
        equal,
        not_equal,
        identical,
        prefix,
        not_prefix,
        compatible,
        less,
        at_most,
        greater,
        at_least
    };
    struct Condition {
        Operator op;
        Version version;

        [[nodiscard]] bool is_met_by(const Version& candidate) const;
        [[nodiscard]] bool is_pin() const { return op == Operator::equal || op == Operator::identical; }
        [[nodiscard]] bool is_floor() const { return op == Operator::at_least || op == Operator::compatible; }
    };

    bool add(std::string_view condition);

    std::vector<Condition> conditions_;
    std::string text_;
};

}  // namespace cuwhy
