#include "base/version.h"

#include <cstdint>
#include <limits>
#include <tuple>

#include "base/text.h"

namespace cuwhy {
namespace {

/// What follows the numbers. Its fields are in the order in which they sort.
struct Suffix {
    enum class Stage : uint8_t { dev_only, alpha, beta, candidate, final };
    static constexpr int64_t kLast = std::numeric_limits<int64_t>::max();

    Stage stage = Stage::final;
    int64_t pre = 0;
    int64_t post = -1;
    int64_t dev = kLast;

    void set_dev(int64_t number) {
        dev = number;
        if (stage == Stage::final && post < 0) stage = Stage::dev_only;
    }
    auto operator<=>(const Suffix&) const = default;
};

int64_t take_number(std::string_view& text) {
    constexpr int64_t kLargest = 100'000'000'000'000'000;
    int64_t number = 0;
    for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1))
        number = std::min(number, kLargest) * 10 + (text.front() - '0');
    return number;
}

/// The number after one of these labels, which is 0 when it is left out. A separator may stand before each.
std::optional<int64_t> take_label(std::string_view& text, std::initializer_list<std::string_view> labels) {
    const auto past_separator = [](std::string_view rest) {
        return rest.substr(rest.find_first_of("._-") == 0 ? 1 : 0);
    };
    for (const auto label : labels) {
        if (!past_separator(text).starts_with(label)) continue;
        text = past_separator(past_separator(text).substr(label.size()));
        return take_number(text);
    }
    return std::nullopt;
}

std::optional<Suffix> parse_suffix(std::string_view written) {
    Suffix suffix;
    if (written.empty()) return suffix;
    const auto small = lower(written);
    std::string_view text = small;
    const auto take_stage = [&](Suffix::Stage stage, std::initializer_list<std::string_view> labels) {
        const auto number = suffix.stage == Suffix::Stage::final ? take_label(text, labels) : std::nullopt;
        if (number) suffix = {.stage = stage, .pre = *number};
    };
    take_stage(Suffix::Stage::alpha, {"alpha", "a"});
    take_stage(Suffix::Stage::beta, {"beta", "b"});
    take_stage(Suffix::Stage::candidate, {"preview", "pre", "rc", "c"});
    suffix.post = take_label(text, {"post", "rev", "r"}).value_or(-1);
    // `1.0-1` is a post-release too.
    if (suffix.post < 0 && text.size() > 1 && text[0] == '-' && is_digit(text[1])) {
        text.remove_prefix(1);
        suffix.post = take_number(text);
    }
    if (const auto number = take_label(text, {"dev"})) suffix.set_dev(*number);
    return text.empty() ? std::optional(suffix) : std::nullopt;
}

/// The length of the epoch and the numbers.
size_t release_size(std::string_view text) {
    const size_t start = contains(text, "!") ? text.find('!') + 1 : 0;
    return start + leading_number(text.substr(start)).size();
}

Suffix suffix_of(const Version& version) {
    return parse_suffix(std::string_view(version.text()).substr(release_size(version.text()))).value_or(Suffix{});
}

std::strong_ordering release_order(const Version& one, const Version& other) {
    return one.epoch() == other.epoch() ? one <=> other : one.epoch() <=> other.epoch();
}

/// Without the local tags.
std::strong_ordering public_order(const Version& one, const Version& other) {
    const auto order = release_order(one, other);
    return std::is_eq(order) ? suffix_of(one) <=> suffix_of(other) : order;
}

/// A part that is a number sorts as one, and after every part with letters.
std::vector<std::tuple<bool, size_t, std::string>> local_parts(const Version& version) {
    std::vector<std::tuple<bool, size_t, std::string>> parts;
    for (auto part : words(version.local(), "._-")) {
        const bool is_number = std::ranges::all_of(part, is_digit);
        if (is_number) part.remove_prefix(std::min(part.find_first_not_of('0'), part.size()));
        parts.emplace_back(is_number, is_number ? part.size() : 0, lower(part));
    }
    return parts;
}

bool shares_numbers(const Version& one, const Version& other, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        if (one[i] != other[i]) return false;
    }
    return one.epoch() == other.epoch();
}

/// `<2.0` does not mean the pre-releases of 2.0.
bool is_below(const Version& version, const Version& limit) {
    if (const auto order = release_order(version, limit); std::is_neq(order)) return std::is_lt(order);
    auto bound = suffix_of(limit);
    if (!limit.is_prerelease()) bound.set_dev(0);
    return suffix_of(version) < bound;
}

/// `>2.0` does not mean the post-releases of 2.0.
bool is_above(const Version& version, const Version& limit) {
    if (const auto order = release_order(version, limit); std::is_neq(order)) return std::is_gt(order);
    auto bound = suffix_of(limit);
    if (bound.post < 0 && bound.dev == Suffix::kLast) bound.post = Suffix::kLast;
    return suffix_of(version) > bound;
}

/// Wider than PEP 440: a table that cuts a long tag short may leave it with a final dot.
bool is_local_tag(std::string_view text) {
    return !text.empty() &&
           std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || c == '.' || c == '_' || c == '-'; });
}

}  // namespace

Version::Version(std::initializer_list<int> numbers) {
    for (const int number : numbers) push(number);
}

void Version::push(int number) {
    if (size_ > 0) text_ += '.';
    // Nearly every number has one or two digits, and the catalog alone makes thousands of versions.
    if (number >= 0 && number < 100) {
        if (number >= 10) text_ += static_cast<char>('0' + number / 10);
        text_ += static_cast<char>('0' + number % 10);
    } else {
        text_ += std::to_string(number);
    }
    numbers_.at(size_++) = number;
}

std::optional<Version> Version::parse_plain(std::string_view text) {
    Version version;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find('.', start), text.size());
        const auto number = to_int(text.substr(start, end - start));
        if (!number) return std::nullopt;
        if (version.size_ < version.numbers_.size()) version.numbers_.at(version.size_++) = *number;
        start = end + 1;
    }
    version.text_ = text;
    return version;
}

std::optional<Version> Version::parse_leading(std::string_view text) { return parse_plain(leading_number(text)); }

std::optional<Version> Version::parse(std::string_view text) {
    if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
    const auto untagged = before(text, "+");
    const bool has_epoch = contains(untagged, "!");
    const auto epoch = has_epoch ? to_int(before(untagged, "!")) : 0;
    const auto rest = has_epoch ? after(untagged, "!") : untagged;
    auto version = parse_leading(rest);
    if (!epoch || !version || !parse_suffix(rest.substr(version->text_.size()))) return std::nullopt;
    if (untagged != text && !is_local_tag(after(text, "+"))) return std::nullopt;
    version->epoch_ = *epoch;
    version->text_ = untagged;
    version->local_ = after(text, "+");
    return version;
}

Version Version::release() const {
    Version plain = *this;
    plain.text_.resize(release_size(text_));
    plain.local_.clear();
    return plain;
}

Version Version::first(size_t count) const {
    Version shorter;
    for (size_t i = 0; i < count; ++i) shorter.push(numbers_.at(i));
    return shorter;
}

bool Version::is_prerelease() const {
    if (std::ranges::none_of(text_, is_letter)) return false;
    const auto suffix = suffix_of(*this);
    return suffix.stage != Suffix::Stage::final || suffix.dev != Suffix::kLast;
}

std::strong_ordering pep440_order(const Version& one, const Version& other) {
    const auto order = public_order(one, other);
    return std::is_eq(order) ? local_parts(one) <=> local_parts(other) : order;
}

std::optional<VersionRange> VersionRange::parse(std::string_view text) {
    VersionRange range;
    range.text_ = trim(text, " ()");
    if (range.text_.empty()) return range;
    for (const auto condition : split(range.text_, ',')) {
        if (!range.add(trim(condition))) return std::nullopt;
    }
    return range;
}

bool VersionRange::add(std::string_view condition) {
    const auto sign = condition.substr(0, condition.find_first_not_of("=<>!~"));
    auto number = trim(condition.substr(sign.size()));
    const bool wildcard = number.ends_with(".*");
    if (wildcard) number.remove_suffix(2);
    const auto version = Version::parse(number);
    if (!version || (wildcard && version->release().text() != version->full_text())) return false;

    const auto require = [&](Operator op) {
        conditions_.push_back({op, *version});
        return true;
    };
    if (sign == "==") return require(wildcard ? Operator::prefix : Operator::equal);
    if (sign == "!=") return require(wildcard ? Operator::not_prefix : Operator::not_equal);
    if (wildcard) return false;
    if (sign == "===") return require(Operator::identical);
    if (sign == "<") return require(Operator::less);
    if (sign == "<=") return require(Operator::at_most);
    if (sign == ">") return require(Operator::greater);
    if (sign == ">=") return require(Operator::at_least);
    return sign == "~=" && version->size() > 1 && require(Operator::compatible);
}

bool VersionRange::Condition::is_met_by(const Version& candidate) const {
    const auto order = version.local().empty() ? public_order : pep440_order;
    switch (op) {
        case Operator::equal: return std::is_eq(order(candidate, version));
        case Operator::not_equal: return std::is_neq(order(candidate, version));
        case Operator::identical: return lower(candidate.full_text()) == lower(version.full_text());
        case Operator::prefix: return shares_numbers(candidate, version, version.size());
        case Operator::not_prefix: return !shares_numbers(candidate, version, version.size());
        case Operator::compatible:
            return shares_numbers(candidate, version, version.size() - 1) &&
                   std::is_gteq(public_order(candidate, version));
        case Operator::less: return is_below(candidate, version);
        case Operator::at_most: return std::is_lteq(public_order(candidate, version));
        case Operator::greater: return is_above(candidate, version);
        case Operator::at_least: return std::is_gteq(public_order(candidate, version));
    }
    return false;
}

bool VersionRange::admits(const Version& version) const {
    return std::ranges::all_of(conditions_, [&](const Condition& condition) { return condition.is_met_by(version); });
}

bool VersionRange::admits_some_build_of(const Version& version) const {
    return std::ranges::all_of(conditions_, [&](const Condition& condition) {
        const bool pins_tag = condition.is_pin() && !condition.version.local().empty();
        return pins_tag ? std::is_eq(public_order(version, condition.version)) : condition.is_met_by(version);
    });
}

bool VersionRange::names_prerelease() const {
    return std::ranges::any_of(conditions_, [](const Condition& condition) {
        return condition.op != Operator::not_equal && condition.version.is_prerelease();
    });
}

std::optional<Version> VersionRange::pin() const {
    const auto found = std::ranges::find_if(conditions_, &Condition::is_pin);
    return found == conditions_.end() ? std::nullopt : std::optional(found->version);
}

std::optional<Version> VersionRange::floor() const {
    const auto found = std::ranges::find_if(conditions_, &Condition::is_floor);
    return found == conditions_.end() ? pin() : std::optional(found->version);
}

bool VersionRange::lies_above(const Version& version) const {
    return std::ranges::any_of(conditions_, [&](const Condition& condition) {
        if (condition.op == Operator::greater) return !is_above(version, condition.version);
        if (condition.op == Operator::prefix) return std::is_lt(release_order(version, condition.version));
        return (condition.is_pin() || condition.is_floor()) && std::is_lt(public_order(version, condition.version));
    });
}

}  // namespace cuwhy
