#include "remedy/undo.h"

#include "base/text.h"
#include "catalog/packages.h"
#include "remedy/harm.h"

namespace cuwhy::remedy {
namespace {

using State = UndoRecord::State;

/// It is still as the fix left it; or, where that was ended half-way, as it may have left it.
bool is_the_fixes(const UndoRecord& record, const Installed& package, const Contents& now) {
    const auto was = namesake(record.exchange.before, package);
    const auto made = namesake(record.exchange.after, package);
    const auto is = namesake(now.packages, package);
    if (now.irreplaceable.contains(package.python_name())) return false;
    return is == made || (record.state == State::unfinished && (!is || !made || is == was));
}

Exchange taken_back(const UndoRecord& record, const Contents& now) {
    Exchange back;
    for (const auto* side : {&record.exchange.before, &record.exchange.after}) {
        for (const auto& package : *side) {
            // pip cannot go on without itself.
            if (!is_the_fixes(record, package, now) || package.name == "pip") continue;
            if (const auto is = namesake(now.packages, package)) add_once(back.before, *is);
            if (const auto was = namesake(record.exchange.before, package)) add_once(back.after, *was);
        }
    }
    return back;
}

/// Whatever was here before the fix gets the state that it had then, with the faults that it had then.
Dependences of_newcomers(const UndoRecord& record, const Contents& now) {
    const Names newcomers = Exchange{Exchange::between(record.kept, now.packages).after}.names();
    Dependences theirs = now.dependences;
    std::erase_if(theirs, [&](const Dependence& dependence) { return !newcomers.contains(dependence.by); });
    return theirs;
}

/// A package that the fix added stays if something newer needs it.
void keep_what_is_needed(Exchange& back, const Dependences& dependences) {
    const auto is_needed = [&](const Dependences& broken, const Installed& package) {
        return !namesake(back.after, package) &&
               std::ranges::count(broken, package.python_name(), &Dependence::package) > 0;
    };
    for (size_t erased = 1; erased > 0;) {
        const auto broken = broken_by(back, dependences);
        erased = std::erase_if(back.before, [&](const Installed& package) { return is_needed(broken, package); });
    }
}

/// Adds what the returning packages need, and the user has cleared away. Returns the needs that cannot be met.
Dependences complete(Exchange& back, const UndoRecord& record, const Contents& now) {
    const Names returning = with_dependencies(Exchange{back.after}.names(), record.needs);
    Dependences unmet;
    for (const auto& need : record.needs) {
        const Installed wheel{.name = need.package};
        if (!returning.contains(need.by) || namesake(back.after, wheel)) continue;
        const auto is = namesake(now.packages, wheel);
        const auto was = namesake(record.kept, wheel);
        if (!is && was) back.after.push_back(*was);
        if (is && namesake(back.after, {.name = need.by}) && !need.admits(is->version)) unmet.push_back(need);
    }
    return unmet;
}

/// Removing one package takes the files that it shares with another, and a wheel may lie over conda's files.
void add_damaged(Exchange& back, const UndoRecord& record, const Contents& now) {
    const InstalledList going = back.before;
    const Names changed = back.names();
    for (const auto& package : now.packages) {
        const bool is_damaged = std::ranges::any_of(going, [&](const Installed& other) {
            return package.is_conda
                       ? !other.is_conda && other.name == package.python_name() && !namesake(back.after, other)
                       : !changed.contains(package.name) && share_files(other.name, package.name);
        });
        if (is_damaged && includes(record.kept, package)) back.add({{package}, {package}});
    }
}

bool comes_with_cuda(const std::string& name) {
    return name.starts_with("nvidia-") || name.starts_with("cuda-") || plugin_cuda(name) || name.ends_with("triton") ||
           includes(std::array{"cudatoolkit", "cpuonly", "pytorch-cuda", "libtorch"}, name);
}

}  // namespace

Reversal reversal_of(const UndoRecord& record, const Contents& now) {
    Exchange back = taken_back(record, now);
    const Dependences dependences = of_newcomers(record, now);
    keep_what_is_needed(back, dependences);
    Dependences broken = complete(back, record, now);
    append(broken, broken_by(back, dependences));
    add_damaged(back, record, now);
    return {back, broken.empty() ? reason_to_spare(back.names(), now) : what_breaks(broken)};
}

UndoRecord narrowed(const UndoRecord& record, const Contents& now, const Facts& facts) {
    Names judged;
    for (const auto& package : facts.packages.value_or()) judged.insert(package.name);
    Dependences required = now.dependences;
    std::erase_if(required,
                  [](const Dependence& one) { return one.is_optional || !is_framework_or_companion(one.by); });
    const Names within_reach = with_dependencies(judged, required);

    UndoRecord narrow = record;
    narrow.state = State::finished;
    const Exchange all = Exchange::between(record.kept, now.packages);
    for (const auto& package : all.before) {
        const auto name = package.python_name();
        const auto successor = namesake(all.after, package);
        // conda's solver may take away any package.
        const bool could_go = package.is_conda && !successor;
        if (!could_go && !comes_with_cuda(name) && !is_framework_or_companion(name) &&
            !(successor && within_reach.contains(name)))
            continue;
        narrow.exchange.before.push_back(package);
        if (successor) narrow.exchange.after.push_back(*successor);
        std::erase(narrow.kept, package);
    }
    // A fix adds CUDA's libraries, and a framework only in the place of another build of it.
    for (const auto& package : narrow.exchange.before.empty() ? InstalledList{} : all.after) {
        const bool is_rival = std::ranges::any_of(narrow.exchange.before, [&](const Installed& old) {
            return share_files(old.name, package.name) || old.python_name() == package.python_name();
        });
        if (is_rival || comes_with_cuda(package.name)) add_once(narrow.exchange.after, package);
    }
    return narrow;
}

}  // namespace cuwhy::remedy
