#include "model/installed.h"

#include "base/text.h"
#include "model/python.h"

namespace cuwhy {
namespace {

void put_in(InstalledList& list, const InstalledList& more) {
    std::erase_if(list, [&](const Installed& package) { return namesake(more, package).has_value(); });
    append(list, more);
}

}  // namespace

std::string Installed::python_name() const {
    return is_conda && name == "pytorch" ? "torch" : normal_package_name(name);
}

std::optional<Installed> namesake(const InstalledList& list, const Installed& package) {
    const auto found = std::ranges::find_if(
        list, [&](const Installed& other) { return other.is_conda == package.is_conda && other.name == package.name; });
    return found == list.end() ? std::nullopt : std::optional(*found);
}

bool Dependence::admits(const std::string& version) const {
    const auto parsed = Version::parse(version);
    return !parsed || range.admits(*parsed);
}

Names with_dependencies(Names names, const Dependences& dependences, const Names& barred) {
    for (size_t known = 0; known != names.size();) {
        known = names.size();
        for (const auto& dependence : dependences) {
            if (names.contains(dependence.by) && !barred.contains(dependence.package)) names.insert(dependence.package);
        }
    }
    return names;
}

Exchange Exchange::between(const InstalledList& old, const InstalledList& now) {
    Exchange exchange{old, now};
    std::erase_if(exchange.before, [&](const Installed& package) { return includes(now, package); });
    std::erase_if(exchange.after, [&](const Installed& package) { return includes(old, package); });
    return exchange;
}

void Exchange::add(const Exchange& other) {
    put_in(before, other.before);
    put_in(after, other.after);
}

Names Exchange::names() const {
    Names all;
    for (const auto* side : {&before, &after}) {
        for (const auto& package : *side) all.insert(package.python_name());
    }
    return all;
}

}  // namespace cuwhy
