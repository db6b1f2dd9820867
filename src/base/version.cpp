#include "base/version.h"

#include "base/text.h"

namespace cuwhy {
namespace {

/// Whether `text` is a run of labels such as `a0`, `rc1`, `.post2` and `.dev20260101`.
bool is_release_suffix(std::string_view text) {
    constexpr std::array<std::string_view, 7> kLabels{"alpha", "beta", "post", "dev", "rc", "a", "b"};
    while (!text.empty()) {
        if (contains("._-", text.substr(0, 1))) text.remove_prefix(1);
        const auto label = std::ranges::find_if(kLabels, [&](auto name) { return text.starts_with(name); });
        if (label == kLabels.end()) return false;
        text.remove_prefix(label->size());
        while (!text.empty() && is_digit(text.front())) text.remove_prefix(1);
    }
    return true;
}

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
    const auto release = before(text, "+");
    auto version = parse_leading(release);
    if (!version || !is_release_suffix(release.substr(version->text_.size()))) return std::nullopt;
    if (release != text && !is_local_tag(after(text, "+"))) return std::nullopt;
    version->text_ = release;
    version->local_ = after(text, "+");
    return version;
}

Version Version::first(size_t count) const {
    Version shorter;
    for (size_t i = 0; i < count; ++i) shorter.push(numbers_.at(i));
    return shorter;
}

bool Version::is_prerelease() const { return std::ranges::any_of(text_, is_letter) && !contains(text_, "post"); }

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
    if (!version) return false;

    const auto require = [&](Operator op) {
        conditions_.push_back({op, *version});
        return true;
    };
    if (sign == "==" || sign == "===") return require(wildcard ? Operator::prefix : Operator::equal);
    if (sign == "!=") return require(wildcard ? Operator::not_prefix : Operator::not_equal);
    if (wildcard) return false;
    if (sign == "<") return require(Operator::less);
    if (sign == "<=") return require(Operator::at_most);
    if (sign == ">") return require(Operator::greater);
    if (sign == ">=") return require(Operator::at_least);
    if (sign != "~=" || version->size() < 2) return false;
    conditions_.push_back({Operator::prefix, version->first(version->size() - 1)});
    return require(Operator::at_least);
}

bool VersionRange::admits(const Version& version) const {
    return std::ranges::all_of(conditions_, [&](const Condition& condition) {
        switch (condition.op) {
            case Operator::equal: return version == condition.version;
            case Operator::prefix: return version.starts_with(condition.version);
            case Operator::not_equal: return version != condition.version;
            case Operator::not_prefix: return !version.starts_with(condition.version);
            case Operator::less: return version < condition.version;
            case Operator::at_most: return version <= condition.version;
            case Operator::greater: return version > condition.version;
            case Operator::at_least: return version >= condition.version;
        }
        return false;
    });
}

std::optional<Version> VersionRange::pin() const {
    const auto found = std::ranges::find(conditions_, Operator::equal, &Condition::op);
    return found == conditions_.end() ? std::nullopt : std::optional(found->version);
}

std::optional<Version> VersionRange::floor() const {
    const auto found = std::ranges::find(conditions_, Operator::at_least, &Condition::op);
    return found == conditions_.end() ? pin() : std::optional(found->version);
}

bool VersionRange::lies_above(const Version& version) const {
    return std::ranges::any_of(conditions_, [&](const Condition& condition) {
        if (condition.op == Operator::greater) return condition.version >= version;
        const bool is_floor =
            condition.op == Operator::equal || condition.op == Operator::prefix || condition.op == Operator::at_least;
        return is_floor && condition.version > version;
    });
}

}  // namespace cuwhy
