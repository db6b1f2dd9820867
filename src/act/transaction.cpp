#include "act/transaction.h"

#include "base/text.h"
#include "gather/python/contents.h"
#include "remedy/harm.h"
#include "remedy/install_fix.h"
#include "remedy/undo_fix.h"
#include "terminal/terminal.h"

namespace cuwhy::act {
namespace {

using Outcome = FixAnswer::Outcome;
using Result = Transaction::Result;
using State = UndoRecord::State;

bool went_wrong(const Ending& ending) {
    if (!ending.not_started.empty())
        print(Stream::error,
              render(msg("the installer could not be started: {why}", {{"why", ending.not_started}})) + "\n");
    return ending.stopped_short();
}

Result failed_harmlessly() { return {Outcome::failed, msg("The environment is as it was.")}; }

Result failed_half_way() {
    return {Outcome::failed, msg("The environment is half changed. \"cuwhy fix\" takes that back, and starts again."),
            true};
}

Result misled_by(const std::string& setting) {
    return {Outcome::by_hand,
            msg("your pip is set to use --{setting}, in pip.conf or by a variable. Take that setting away first",
                {{"setting", setting}})};
}

/// Has the installer choose versions that the other packages accept. False when that is not open to it.
bool add_bounds(Fix& plan, const Dependences& broken) {
    const Names named = remedy::named_in(plan).names();
    std::vector<std::string> bounds;
    for (const auto& [by, package, range, is_optional] : broken) {
        if (named.contains(package) || range.text().empty()) return false;
        add_once(bounds, package + range.text());
    }
    bool is_added = false;
    for (auto& [kind, words] : plan.commands) {
        const bool resolves = includes(words, "pip") && !includes(words, "uninstall") && !includes(words, "--no-deps");
        if (resolves) append(words, bounds);
        is_added = is_added || resolves;
    }
    return is_added;
}

}  // namespace

Transaction::Transaction(const Host& host, const remedy::Preferences& preferences, const resolve::Situation& situation,
                         const UndoRecord* record)
    : host_(&host),
      preferences_(&preferences),
      system_(situation.facts.system),
      python_(*situation.facts.python),
      destination_(remedy::destination_for(situation, preferences)),
      store_(host, python_) {
    if (record != nullptr && record->state != State::unspecific) destination_.user_site = record->in_user_site;
    if (destination_.user_site || destination_.installer == Installer::poetry) destination_.installer = Installer::pip;
}

Contents Transaction::contents() const {
    return gather::read_contents(*host_, python_.executable, system_, destination_.user_site);
}

std::string Transaction::folder() const {
    return destination_.user_site ? gather::user_site_of(*host_, python_.executable) : python_.prefix;
}

Transaction::Forecast Transaction::foresee(InstallerRun& installer, const Fix& plan, const Contents& before) {
    if (const auto ending = installer.prepare(plan.commands); ending.stopped_short()) return {ending};
    const auto [ending, rehearsed] = installer.rehearse(plan.commands);
    Forecast forecast{ending, rehearsed.value_or(Exchange{})};
    Exchange& exchange = forecast.exchange;

    // An installer that finds a package in place says nothing of what comes with it once it has been removed.
    bool is_exact = rehearsed.has_value();
    const Names coming = Exchange{exchange.after}.names();
    for (const auto& package : uninstalled_by(plan.commands)) {
        exchange.before.push_back(package);
        if (includes(plan.removes, package.name) || coming.contains(package.python_name())) continue;
        is_exact = false;
        if (const auto same = namesake(before.packages, package); same && !same->is_conda)
            exchange.after.push_back(*same);
    }
    if (!is_exact) {
        for (const auto& package : remedy::named_in(plan).after) {
            if (!namesake(exchange.after, package) && is_plain_word(package.version)) exchange.after.push_back(package);
        }
    }
    forecast.at_risk = is_exact ? exchange.names() : with_dependencies(exchange.names(), before.dependences);

    InstalledList going;
    std::ranges::copy_if(before.packages, std::back_inserter(going), [&](const Installed& package) {
        return namesake(exchange.before, package) || namesake(exchange.after, package);
    });
    exchange.before = std::move(going);
    return forecast;
}

Result Transaction::apply(Fix& plan) const {
    InstallerRun installer(preferences_->download_folder, store_.scratch());
    if (const auto setting = installer.misleading_setting(plan.commands); !setting.empty()) return misled_by(setting);
    const Contents before = contents();
    auto forecast = foresee(installer, plan, before);
    if (went_wrong(forecast.ending)) return failed_harmlessly();

    if (const auto broken = remedy::broken_by(forecast.exchange, before.dependences); !broken.empty()) {
        Fix bounded = plan;
        if (add_bounds(bounded, broken)) forecast = foresee(installer, bounded, before);
        if (forecast.ending.interrupted) return failed_harmlessly();
        if (forecast.ending.failed() || !remedy::broken_by(forecast.exchange, before.dependences).empty())
            return {Outcome::by_hand, remedy::what_breaks(broken)};
        plan = std::move(bounded);
    }
    if (auto reason = remedy::reason_to_spare(forecast.at_risk, before); !reason.empty())
        return {Outcome::by_hand, std::move(reason)};
    return make(installer, plan, forecast, before);
}

Result Transaction::make(InstallerRun& installer, const Fix& plan, const Forecast& forecast,
                         const Contents& before) const {
    const auto earlier = host_->read(store_.file());
    const auto keep = [&](State state, Exchange exchange) {
        auto record = UndoRecord::of(state, std::move(exchange), before);
        record.in_user_site = destination_.user_site;
        store_.write(record);
        return record;
    };
    // If this process is killed, the record must cover all that may have happened.
    Exchange feared = forecast.exchange;
    for (const auto& package : before.packages) {
        if (!package.is_conda && forecast.at_risk.contains(package.name)) add_once(feared.before, package);
    }
    keep(State::unfinished, feared);

    const auto ending = installer.change(plan.commands);
    const bool has_failed = went_wrong(ending);
    const Exchange made = Exchange::between(before.packages, contents().packages);
    const bool was_cut = ending.interrupted || ending.signal != 0;
    if (made.empty() && !was_cut) {
        store_.put_back(earlier.value());
        return has_failed ? failed_harmlessly() : Result{};
    }
    Exchange touched = has_failed ? forecast.exchange : Exchange{};
    touched.add(made);
    const auto record = keep(has_failed ? State::unfinished : State::finished, touched);
    if (was_cut) return failed_half_way();

    const auto broken = has_failed ? Dependences{} : remedy::broken_by(made, before.dependences);
    if (!has_failed && broken.empty()) return {.has_changed = true};
    if (roll_back(record).outcome != Outcome::applied) return failed_half_way();
    store_.put_back(earlier.value());
    return has_failed ? failed_harmlessly() : Result{Outcome::by_hand, remedy::what_breaks(broken)};
}

Result Transaction::roll_back(const UndoRecord& record) const {
    const Contents now = contents();
    const auto reversal = remedy::reversal_of(record, now);
    return reversal.obstacle.empty() ? undo(record, plan_for(reversal, now)) : failed_half_way();
}

Fix Transaction::plan_for(const remedy::Reversal& reversal, const Contents& now) const {
    return remedy::undo_fix(reversal.exchange, now, python_, destination_, *preferences_);
}

Result Transaction::undo(UndoRecord record, const Fix& plan) const {
    InstallerRun installer(preferences_->download_folder, store_.scratch());
    if (const auto setting = installer.misleading_setting(plan.commands); !setting.empty()) return misled_by(setting);
    if (went_wrong(installer.prepare(plan.commands)))
        return record.state == State::unfinished ? failed_half_way() : failed_harmlessly();
    record.state = State::unfinished;
    record.in_user_site = destination_.user_site;
    store_.write(record);
    if (went_wrong(installer.change(plan.commands))) return failed_half_way();
    store_.remove();
    return {};
}

}  // namespace cuwhy::act
