#include "model/markers.h"

#include "base/text.h"

namespace cuwhy {
namespace {

/// In this order, "and" is the least of two, and "or" the greatest.
enum class Truth : uint8_t { no, unknown, yes };

Truth truth_of(bool value) { return value ? Truth::yes : Truth::no; }

bool is_quoted(std::string_view token) { return token.starts_with('"') || token.starts_with('\''); }

Truth compare_texts(std::string_view left, std::string_view sign, std::string_view right) {
    if (sign == "in") return truth_of(contains(right, left));
    if (sign == "!=") return truth_of(left != right);
    // Texts have no order.
    if (sign == "==" || sign == "<=" || sign == ">=") return truth_of(left == right);
    return sign == "<" || sign == ">" ? Truth::no : Truth::unknown;
}

Truth compare_versions(std::string_view left, std::string_view sign, std::string_view right) {
    if (sign == "===") return truth_of(lower(left) == lower(right));
    const auto range = contains(right, ",") ? std::nullopt : VersionRange::parse(std::string(sign).append(right));
    if (!range) return compare_texts(left, sign, right);
    const auto version = Version::parse(left);
    return truth_of(version && range->admits(*version));
}

/// What `python_full_version` may be. Of a bare 3.12, the patches that can compare differently with `other`.
std::vector<std::string> full_versions(const Version& python, std::string_view other) {
    if (python.size() > 2) return {python.text()};
    std::vector<std::string> versions{python.first(3).text(), python.series().text() + ".999"};
    const auto named = Version::parse_leading(other.substr(std::min(other.find(python.text()), other.size())));
    if (named && named->series() == python) versions.push_back(named->first(3).text());
    return versions;
}

class Evaluator {
public:
    Evaluator(std::string_view text, const System& system, std::optional<Version> python,
              std::optional<std::string_view> extra)
        : rest_(text), system_(&system), python_(std::move(python)), extra_(extra) {}

    Truth whole() {
        const Truth result = any(0);
        return trim(rest_).empty() ? result : Truth::unknown;
    }

private:
    std::string_view next() {
        rest_ = trim(rest_);
        if (rest_.empty()) return rest_;
        size_t size = rest_.find_first_of(" \t()<>=!~\"'");
        if (size == 0) size = contains("<>=!~", rest_.substr(0, 1)) ? rest_.find_first_not_of("<>=!~") : 1;
        if (is_quoted(rest_)) size = std::min(rest_.find(rest_.front(), 1), rest_.size() - 1) + 1;
        const auto token = rest_.substr(0, size);
        rest_.remove_prefix(token.size());
        return token;
    }

    bool take(std::string_view wanted) {
        const auto saved = rest_;
        if (next() == wanted) return true;
        rest_ = saved;
        return false;
    }

    Truth any(int depth) {
        Truth result = all(depth);
        while (take("or")) result = std::max(result, all(depth));
        return result;
    }

    Truth all(int depth) {
        Truth result = one(depth);
        while (take("and")) result = std::min(result, one(depth));
        return result;
    }

    Truth one(int depth) {
        constexpr int kDeepest = 50;
        if (depth > kDeepest) return Truth::unknown;
        // Not of PEP 508: the reader of pyproject.toml says "otherwise" so.
        if (take("not")) return opposite(one(depth + 1));
        if (take("(")) {
            const Truth inner = any(depth + 1);
            return take(")") ? inner : Truth::unknown;
        }
        const auto left = next();
        const bool is_negated = take("not");
        const auto sign = next();
        const Truth result = compare(left, sign, next());
        return is_negated ? opposite(result) : result;
    }

    static Truth opposite(Truth truth) { return truth == Truth::unknown ? truth : truth_of(truth == Truth::no); }

    /// Each value that the variable may have; none when it is not known.
    [[nodiscard]] std::vector<std::string> values_of(std::string_view name, std::string_view other) const {
        const bool windows = system_->os.is(Os::windows);
        const auto arch = system_->arch.value_or("x86_64");
        if (name == "sys_platform") return {windows ? "win32" : "linux"};
        if (name == "platform_system") return {windows ? "Windows" : "Linux"};
        if (name == "os_name") return {windows ? "nt" : "posix"};
        if (name == "platform_machine") return {!windows ? arch : (arch == "aarch64" ? "ARM64" : "AMD64")};
        if (name == "implementation_name") return {"cpython"};
        if (name == "platform_python_implementation" || name == "python_implementation") return {"CPython"};
        if (name == "extra" && extra_) return {std::string(*extra_)};
        if (name == "python_version" && python_) return {python_->series().text()};
        if ((name == "python_full_version" || name == "implementation_version") && python_)
            return full_versions(*python_, other);
        return {};
    }

    /// One side is a variable, and the other a quoted text.
    [[nodiscard]] Truth compare(std::string_view left, std::string_view sign, std::string_view right) const {
        const bool is_reversed = is_quoted(left);
        const auto quoted = is_reversed ? left : right;
        if (!is_quoted(quoted) || quoted.size() < 2 || quoted.back() != quoted.front()) return Truth::unknown;
        // Old packages write `sys.platform`.
        const auto name = replace_all(is_reversed ? right : left, ".", "_");
        std::string text(quoted.substr(1, quoted.size() - 2));
        if (name == "extra") text = normal_package_name(text);

        const auto comparison = name.ends_with("_version") ? compare_versions : compare_texts;
        std::vector<Truth> results;
        for (const auto& value : values_of(name, text))
            add_once(results, is_reversed ? comparison(text, sign, value) : comparison(value, sign, text));
        return results.size() == 1 ? results.front() : Truth::unknown;
    }

    std::string_view rest_;
    const System* system_;
    std::optional<Version> python_;
    std::optional<std::string_view> extra_;
};

}  // namespace

std::optional<bool> holds(std::string_view marker, const System& system, const std::optional<Version>& python,
                          std::optional<std::string_view> extra) {
    const Truth truth = marker.empty() ? Truth::yes : Evaluator(marker, system, python, extra).whole();
    return truth == Truth::unknown ? std::nullopt : std::optional(truth == Truth::yes);
}

}  // namespace cuwhy
