#include <utility>

#include "engine/engine.h"
#include "remedy/notebook.h"

namespace cuwhy::engine {

Report explain_facts(Facts facts, const Terms& terms) {
    auto report = judge(std::move(facts), terms);
    auto& seen = std::get<CheckAnswer>(report.answer);
    report.answer = ExplainAnswer{std::move(seen.overview), std::move(seen.cuda_versions), std::move(seen.picture)};
    return report;
}

Report explain(std::vector<Facts> states, const Terms& terms, const Origin& origin) {
    for (auto& facts : states) {
        if (origin.machine) facts = merge(without_what_is_known(facts, *origin.machine), *origin.machine);
        // A GPU that is named for a text fills a gap in it: the driver and the place stay the text's.
        Facts supposed = terms.supposed();
        if (supposed.gpus && !origin.machine) facts.gpus = std::exchange(supposed.gpus, {});
        facts = merge(supposed, facts);
    }
    // A lone state needs no diagnosis to be chosen.
    const auto failed = std::ranges::find_if(states, [&](const Facts& facts) {
        return states.size() == 1 || has_problem(diagnose::diagnose({facts, terms.catalog()}));
    });
    auto report = explain_facts(std::move(failed == states.end() ? states.front() : *failed), terms);
    if (origin.is_notebook) remedy::adapt_to_notebook(report.findings, terms.catalog());
    return report;
}

Report explain(std::string_view text, const Terms& terms, const Origin& origin) {
    text::TextReader reader(terms.catalog(), true);
    reader.feed(text);
    return explain(reader.finish(), terms, origin);
}

}  // namespace cuwhy::engine
