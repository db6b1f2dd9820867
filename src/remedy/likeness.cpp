#include "remedy/likeness.h"

#include "base/error.h"
#include "base/text.h"
#include "remedy/pick.h"

namespace cuwhy::remedy {
namespace {

/// As `pick` takes it: `torch==2.7.1+cu126`.
std::string exact_request(const Package& package, const catalog::Catalog& catalog) {
    const auto version = "==" + package.version.value_or().text();
    const auto* file = catalog.package(package.name);
    if (file != nullptr && file->needs_extra && package.cuda)
        return package.name + "[cuda" + package.cuda->first(1).text() + "]" + version;
    const bool has_variant = package.name == "torch" && package.cuda && package.cuda->size() > 1;
    return package.name + version + (has_variant ? "+" + variant_of_cuda(*package.cuda) : "");
}

}  // namespace

std::pair<std::optional<Fix>, Message> make_like(const Situation& situation, const Facts& model,
                                                 const Preferences& preferences) {
    Requests requests;
    bool differs = false;
    const auto exact = [&](const Package& package) { return exact_request(package, situation.catalog); };
    for (const auto& package : model.packages.value_or()) {
        if (!is_framework_or_companion(package.name) || !package.version ||
            package.backend.value_or(Backend::cuda) != Backend::cuda)
            continue;
        const Package* own = situation.facts.package(package.name);
        differs = differs || (own == nullptr ? !situation.facts.hearsay : exact(*own) != exact(package));
        try {
            requests.push_back(Request::parse(exact(package), situation.catalog));
        } catch (const InputError& error) {
            return {std::nullopt, error.message()};
        }
    }
    if (!differs) return {};
    auto [answer, findings] = pick({requests}, situation, preferences);
    if (answer.pick || findings.empty()) return {std::move(answer.pick), Message{}};
    return {std::nullopt, findings.front().summary};
}

}  // namespace cuwhy::remedy
