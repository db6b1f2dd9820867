#include "remedy/harm.h"

#include "base/text.h"
#include "catalog/packages.h"

namespace cuwhy::remedy {
namespace {

/// Those that are here only for the packages that go.
Names left_over(const Names& going, const Dependences& dependences) {
    Names theirs = with_dependencies(going, dependences);
    Names others;
    for (const auto& dependence : dependences) {
        if (!theirs.contains(dependence.by)) others.insert(dependence.by);
    }
    for (const auto& name : with_dependencies(others, dependences, going)) theirs.erase(name);
    return theirs;
}

bool is_broken(const Dependence& dependence, const Exchange& exchange, const Names& going) {
    const auto& after = exchange.after;
    const auto successor = std::ranges::find(after, dependence.package, &Installed::python_name);
    if (successor != after.end()) {
        // A pin such as `numpy<2` names no version.
        const auto ceiling =
            successor->version.starts_with('<') ? Version::parse(successor->version.substr(1)) : std::nullopt;
        return ceiling ? dependence.range.floor() >= ceiling : !dependence.admits(successor->version);
    }
    const bool is_overwritten = std::ranges::any_of(after, [&](const Installed& coming) {
        return !going.contains(coming.python_name()) && share_files(coming.name, dependence.package);
    });
    // An extra that names one build of a framework is as well served by another.
    const bool has_stand_in = is_overwritten && framework_of(dependence.package) != Framework::none;
    return (going.contains(dependence.package) || is_overwritten) && !(has_stand_in && dependence.is_optional);
}

}  // namespace

Exchange named_in(const Fix& fix) {
    Exchange exchange;
    for (const auto& install : fix.install)
        exchange.after.push_back({.name = install.package, .version = install.tagged_version()});
    for (const auto& name : fix.removes) exchange.before.push_back({.name = name});
    return exchange;
}

bool share_files(const std::string& one, const std::string& other) {
    if (one == other) return false;
    if (framework_of(one) != Framework::none) return framework_of(one) == framework_of(other);
    const auto stem = [](const std::string& name) { return name.substr(0, name.rfind("-cu")); };
    const auto cuda = [&](std::string_view name) { return to_int(after(name.substr(stem(one).size()), "-cu")); };
    if (!one.starts_with("nvidia-") || stem(one) != stem(other) || !cuda(one) || !cuda(other)) return false;
    // CUDA 11 and 12 wheels fill the same folders. CUDA 13 moved to its own, except for these.
    constexpr std::array kKeptTheirFolder{"nvidia-cudnn", "nvidia-nccl", "nvidia-cusparselt", "nvidia-nvshmem"};
    return std::max(cuda(one), cuda(other)) < 13 || includes(kKeptTheirFolder, stem(one));
}

Dependences broken_by(const Exchange& exchange, const Dependences& dependences) {
    const Names changed = exchange.names();
    const Names going = Exchange{exchange.before}.names();
    const Names orphans = left_over(changed, dependences);
    Dependences broken;
    std::ranges::copy_if(dependences, std::back_inserter(broken), [&](const Dependence& dependence) {
        return !changed.contains(dependence.by) && !(dependence.is_optional && orphans.contains(dependence.by)) &&
               is_broken(dependence, exchange, going);
    });
    return broken;
}

Names take_out_parts(Dependences& broken, const Exchange& exchange, const Dependences& dependences) {
    const Names orphans = left_over(exchange.names(), dependences);
    Names parts;
    for (const auto& dependence : broken) {
        if (orphans.contains(dependence.by)) parts.insert(dependence.by);
    }
    std::erase_if(broken, [&](const Dependence& dependence) { return parts.contains(dependence.by); });
    return parts;
}

Message what_breaks(const Dependences& broken) {
    std::vector<std::string> items;
    Names named;
    for (const auto& [by, package, range, is_optional] : broken) {
        if (named.insert(by).second)
            items.push_back(render(
                msg("{package} (it needs {requirement})", {{"package", by}, {"requirement", package + range.text()}})));
    }
    return items.empty() ? Message{} : msg("it would break {packages}", {{"packages", join(items, ", ")}});
}

Message reason_to_spare(const Names& names, const Contents& contents) {
    for (const auto& name : names) {
        if (contents.irreplaceable.contains(name))
            return msg("it may replace your {package}, which no index has, so the change could not be undone",
                       {{"package", name}});
        if (contents.shared.contains(name))
            return msg("it may remove {package} from your user site, which other Pythons use too", {{"package", name}});
    }
    return {};
}

}  // namespace cuwhy::remedy
