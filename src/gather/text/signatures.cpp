#include "gather/text/signatures.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <deque>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

/// How far past a match its details may stand. pip's list of versions is the longest.
constexpr size_t kDetailsReach = 6000;

/// Shorthands in the table.
std::string expanded(const std::string& pattern) {
    if (!contains(pattern, "%")) return pattern;
    constexpr std::string_view kGpuName =
        R"((?:(?:GeForce|Quadro|Tesla|GRID|Jetson) ?)?)"
        R"((?:(?:GTX|RTX|GT|MX)[ -]?(?:PRO )?A?\d{3,4}(?:M|MX)?(?: ?(?:Ti|Super|Ada|D\b))*(?: Generation| Laptop GPU)*)"
        R"(|(?:GTX )?TITAN(?: ?(?:Xp|X|V|RTX|Z|Black)\b)?|[1-5]0[5-9]0 ?(?:Ti|Super)\b|(?-i:T[46]00|T1000)\b)"
        R"(|(?-i:(?:[AHBVP]100|[AH]800|G?[HB][23]00|GB10|H20|A10|A[346]0|A[2456][05]00|L[24]0|L4|T4|P40|K[248]0|M[46]0))"
        R"([SGDmc]?(?:[ -](?:SXM\d?|PCI[Ee]|NVL|\d+GB|HBM3e?|\d+[QC]))*)\b))"
        R"(|GeForce \d{3}(?:M|MX)?\b|(?:Quadro|Tesla|GRID) [KMPTC]\d{1,4}[mc]?\b|Jetson (?:AGX |Orin |Xavier )?(?:Nano|Orin|Xavier|NX|TX[12]|Thor))";
    auto text = replace_all(pattern, "%V", R"(\d+(?:\.\d+)+)");
    text = replace_all(
        text, "%P",
        R"(\d+(?:\.\d+)+(?:(?:a|b|rc)\d+)?(?:\.post\d+)?(?:\.dev\d+)?(?:(?:\+|%2B)[a-z0-9]+(?:\.[a-z0-9]+)*)?)");
    text = replace_all(text, "%S", R"(\d+(?:\.\d+)? (?:[KMGT]iB|bytes))");
    text = replace_all(
        text, "%N",
        R"((?:torch(?:vision|audio)?|tensorflow(?:[-_](?:gpu|cpu|intel))?|jax(?:lib)?|cupy(?:[-_]cuda\d+x?)?|onnxruntime(?:[-_]gpu)?|numpy|xformers|vllm|ollama|numba|llama\.cpp))");
    return replace_all(text, "%G", "(?:" + std::string(kGpuName) + ")");
}

RE2::Options options() {
    // Bytes, not characters: the patterns are ASCII, and compile to far less that way.
    RE2::Options settings(RE2::Latin1);
    settings.set_case_sensitive(false);
    settings.set_log_errors(false);
    settings.set_max_mem(12U << 20U);
    return settings;
}

[[noreturn]] void reject(const std::string& pattern, const std::string& why) {
    throw InputError(
        msg("signatures.tsv: the pattern \"{pattern}\" is not valid: {why}", {{"pattern", pattern}, {"why", why}}));
}

std::optional<Match> match_of(const RE2& pattern, std::string_view text, size_t from) {
    std::vector<re2::StringPiece> groups(static_cast<size_t>(pattern.NumberOfCapturingGroups()) + 1);
    if (!pattern.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, groups.data(),
                       static_cast<int>(groups.size()))) {
        return std::nullopt;
    }
    Match match{.begin = static_cast<size_t>(groups[0].data() - text.data())};
    match.end = match.begin + groups[0].size();
    for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
        // RE2 lets no name stand twice in a pattern, so `name2` is another `name`.
        const auto& group = groups[static_cast<size_t>(index)];
        if (group.data() != nullptr)
            match.values.emplace(trim(name, "0123456789"), std::string(group.data(), group.size()));
    }
    return match;
}

}  // namespace

struct Signatures::Compiled {
    const std::vector<catalog::Signature>* rows = nullptr;
    RE2::Set set{options(), RE2::UNANCHORED};
    /// A row's pattern, then its details.
    std::map<size_t, std::deque<RE2>> single;
};

Signatures::Signatures(const std::vector<catalog::Signature>& rows) : compiled_(std::make_unique<Compiled>()) {
    compiled_->rows = &rows;
    for (const auto& row : rows) {
        std::string why;
        if (compiled_->set.Add(expanded(row.pattern), &why) < 0) reject(row.pattern, why);
    }
    if (!compiled_->set.Compile()) throw InputError(msg("signatures.tsv: the patterns are too large to compile"));
}

Signatures::~Signatures() = default;

std::vector<int> Signatures::matching(std::string_view text) const {
    std::vector<int> rows;
    RE2::Set::ErrorInfo error{};
    if (!compiled_->set.Match({text.data(), text.size()}, &rows, &error) && error.kind != RE2::Set::kNoError) {
        // The one pass ran out of memory, so each row must be tried by itself.
        rows.resize(compiled_->rows->size());
        std::iota(rows.begin(), rows.end(), 0);
    }
    return rows;
}

std::optional<Match> Signatures::find(size_t row, std::string_view text, size_t from) {
    auto& patterns = compiled_->single[row];
    if (patterns.empty()) {
        const auto& signature = compiled_->rows->at(row);
        patterns.emplace_back(expanded(signature.pattern), options());
        for (const auto& detail : signature.details) {
            if (!patterns.emplace_back(expanded(detail), options()).ok()) reject(detail, patterns.back().error());
        }
    }
    auto match = match_of(patterns.front(), text, from);
    for (size_t index = 1; match && index < patterns.size(); ++index) {
        if (auto detail = match_of(patterns[index], text.substr(match->end, kDetailsReach), 0))
            match->values.merge(detail->values);
    }
    return match;
}

}  // namespace cuwhy::gather
