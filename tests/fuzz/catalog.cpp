#include <re2/re2.h>

#include "base/text.h"
#include "diagnose/overview.h"
#include "engine/validate.h"
#include "fuzz.h"
#include "gather/site_catalog.h"
#include "remedy/pick.h"
#include "remedy/search.h"
#include "text/keywords.h"
#include "text/reader.h"

namespace cuwhy::fuzz {
namespace {

constexpr std::string_view kPaste =
    "GeForce GTX 1060, Driver Version: 581.57, torch 2.9.0+cu130, Python 3.12.8\n"
    "RuntimeError: CUDA error: no kernel image is available for execution on the device\n";

/// The text is the input's own where it has one, so that its wordings can match.
void explain_with(const catalog::Catalog& catalog, std::string_view text) {
    text::TextReader reader(catalog, false);
    reader.feed(text);
    const Facts facts = reader.finish().front();
    const resolve::Situation situation(facts, catalog);
    auto findings = diagnose::diagnose(situation);
    remedy::attach_fixes(findings, situation, {});
    render_report({findings, facts, diagnose::overview(situation, findings)});
}

void pick_with(const catalog::Catalog& catalog, const std::string& gpu) {
    const Facts facts = text::suppose({{gpu}, "580.65.06", "3.12", "linux", "x86_64"}, catalog);
    for (const auto* package : {"torchvision", "xformers", "jax"}) {
        auto [answer, findings] = remedy::pick({{remedy::Request::parse(package, catalog)}}, {facts, catalog}, {});
        render_report({std::move(findings), facts, std::move(answer)});
    }
}

void compare_keywords_with_re2(const std::string& pattern, const std::string& text) {
    RE2::Options options(RE2::Latin1);
    options.set_case_sensitive(false);
    options.set_log_errors(false);
    const RE2 compiled(pattern, options);
    if (!compiled.ok()) return;
    const auto keywords = text::keywords_of(pattern);
    const auto has_one_of = [small = lower(text)](std::string_view set) {
        return std::ranges::any_of(words(set, text::kBetweenKeywords),
                                   [&](auto word) { return contains(small, word); });
    };
    require(std::ranges::all_of(words(keywords, text::kBetweenKeywordSets), has_one_of) ||
                !RE2::PartialMatch(text, compiled),
            "a text that matches has a keyword of each set");
}

/// A site's own tables, and then the work that rests on them.
void fuzz_catalog(const std::string& input) {
    auto files = files_in(input);
    if (files.contains("pattern")) {
        compare_keywords_with_re2(files["pattern"], files["text"]);
        return;
    }
    const auto catalog = gather::load_catalog(MemoryHost(files), ".");
    engine::validate(catalog);
    if (files.contains("gpu")) {
        pick_with(catalog, files["gpu"]);
    } else {
        explain_with(catalog, files.contains("text") ? files["text"] : kPaste);
    }
}

const FuzzTarget kCatalogTarget("catalog", fuzz_catalog);

}  // namespace
}  // namespace cuwhy::fuzz
