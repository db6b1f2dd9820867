#include "text/signatures.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <list>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "text/keywords.h"

namespace cuwhy::text {
namespace {

/// How far past a match its details may stand. pip's list of versions is the longest.
constexpr size_t kDetailsReach = 6000;
/// The longest match that is sure to be found.
constexpr size_t kMatchReach = 2000;
/// From here on, one pass with all the patterns is quicker than a search for all their keywords.
constexpr size_t kLongText = 16U << 10U;
/// That pass tells only which rows match, not where, so it is made over pieces.
constexpr size_t kPiece = 16U << 10U;
/// Most pieces have no match. One that has is gone over again in smaller ones, as each row must search what is left.
constexpr size_t kSmallPiece = 4U << 10U;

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
    // Lanes, not characters: the patterns are ASCII, and compile to far less that way.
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

std::optional<Match> match_of(const RE2& pattern, std::string_view text, Occurrence place) {
    std::vector<re2::StringPiece> groups(static_cast<size_t>(pattern.NumberOfCapturingGroups()) + 1);
    if (!pattern.Match({text.data(), text.size()}, place.begin, place.end, RE2::UNANCHORED, groups.data(),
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
    const RE2::Set& all() {
        const std::scoped_lock lock(mutex);
        if (is_compiled) return set;
        for (const auto& row : *rows) {
            if (std::string why; set.Add(expanded(row.pattern), &why) < 0) reject(row.pattern, why);
        }
        is_compiled = set.Compile();
        if (!is_compiled) throw InputError(msg("signatures.tsv: the patterns are too large to compile"));
        return set;
    }

    const std::vector<std::string>& keywords_in(size_t row) {
        const std::scoped_lock lock(mutex);
        const auto [known, is_new] = keywords.try_emplace(row);
        if (is_new) known->second = keywords_of(expanded(rows->at(row).pattern));
        return known->second;
    }

    void add_by_keywords(std::string_view text, Occurrence part, std::vector<Occurrence>& places) {
        // A keyword vouches for those that follow it closely, so that a common one is not found again and again.
        constexpr size_t kStride = kMatchReach / 4;
        const auto head = text.substr(0, part.end);
        for (size_t row = 0; row < rows->size(); ++row) {
            const auto& words = keywords_in(row);
            if (words.empty()) places.push_back({row, part.begin, part.end});
            for (const auto& word : words) {
                for (auto at = find_in_any_case(head, word, part.begin); at != std::string_view::npos;
                     at = find_in_any_case(head, word, at + kStride))
                    places.push_back(
                        {row, at - std::min(at, kMatchReach), std::min(text.size(), at + kStride + kMatchReach)});
            }
        }
    }

    /// Finds the matches that start in `part`, which is cut into pieces of `size`.
    void add_by_passes(std::string_view text, Occurrence part, size_t size, std::vector<Occurrence>& places) {
        for (size_t begin = part.begin; begin < part.end; begin += size) {
            const size_t end = std::min(part.end, begin + size);
            const auto piece = text.substr(begin, end - begin + kMatchReach);
            std::vector<int> matching;
            RE2::Set::ErrorInfo error{};
            if (!all().Match({piece.data(), piece.size()}, &matching, &error)) {
                // The pass can run out of memory.
                if (error.kind != RE2::Set::kNoError) add_by_keywords(text, {0, begin, begin + piece.size()}, places);
            } else if (size > kSmallPiece) {
                add_by_passes(text, {0, begin, end}, kSmallPiece, places);
            } else {
                for (const int row : matching)
                    places.push_back({static_cast<size_t>(row), begin, begin + piece.size()});
            }
        }
    }

    const std::vector<catalog::Signature>* rows = nullptr;
    /// Not call_once, through which an exception cannot pass where libgcc is static.
    std::mutex mutex;
    RE2::Set set{options(), RE2::UNANCHORED};
    bool is_compiled = false;
    std::map<size_t, std::vector<std::string>> keywords;
    /// A row's pattern, then its details.
    std::map<size_t, std::list<RE2>> single;
};

Signatures::Signatures(const catalog::Table<catalog::Signature>& table) : compiled_(std::make_unique<Compiled>()) {
    compiled_->rows = &table.rows();
    if (table.is_overridden()) compiled_->all();
}

Signatures::~Signatures() = default;

std::vector<Occurrence> Signatures::places(std::string_view text) const {
    std::vector<Occurrence> found;
    if (text.size() < kLongText) {
        compiled_->add_by_keywords(text, {.end = text.size()}, found);
    } else {
        compiled_->add_by_passes(text, {.end = text.size()}, kPiece, found);
    }
    std::ranges::sort(found);
    std::vector<Occurrence> joined;
    for (const Occurrence& place : found) {
        if (joined.empty() || joined.back().row != place.row || joined.back().end < place.begin)
            joined.push_back(place);
        joined.back().end = std::max(joined.back().end, place.end);
    }
    return joined;
}

std::optional<Match> Signatures::find(std::string_view text, Occurrence place) {
    auto& patterns = compiled_->single[place.row];
    const auto& signature = compiled_->rows->at(place.row);
    const auto compile = [&](const std::string& pattern) {
        if (!patterns.emplace_back(expanded(pattern), options()).ok()) reject(pattern, patterns.back().error());
    };
    if (patterns.empty()) compile(signature.pattern);
    auto match = match_of(patterns.front(), text, place);
    if (!match) return std::nullopt;
    if (patterns.size() == 1) std::ranges::for_each(signature.details, compile);
    const auto following = text.substr(match->end, kDetailsReach);
    for (auto pattern = std::next(patterns.begin()); pattern != patterns.end(); ++pattern) {
        if (auto detail = match_of(*pattern, following, {.end = following.size()})) match->values.merge(detail->values);
    }
    return match;
}

}  // namespace cuwhy::text
