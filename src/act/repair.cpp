#include "act/repair.h"

#include "act/folders.h"
#include "act/transaction.h"
#include "remedy/by_hand.h"

namespace cuwhy::act {
namespace {

using Outcome = FixAnswer::Outcome;

Report checked(const Repair& job) { return engine::check(job.read_machine(), *job.terms); }

/// The first finding whose fix is an install that may be run. The others get a word on why they are left.
Finding* choose_finding(Report& report, const resolve::Situation& situation, const Contents& contents) {
    Finding* chosen = nullptr;
    for (auto& finding : report.findings) {
        if (!finding.fix || finding.severity == Severity::note) continue;
        const auto reason = remedy::reason_to_leave(*finding.fix, situation, contents);
        if (reason.empty() && chosen == nullptr) chosen = &finding;
        if (!reason.empty()) remedy::leave_to_the_user(*finding.fix, reason);
    }
    return chosen;
}

/// One fix at a time.
std::shared_ptr<void> lock(const Repair& job, const Facts& facts) {
    if (!facts.python || job.dry_run) return nullptr;
    const auto& prefix = facts.python->prefix;
    auto held = lock_folder(job.host->real_path(prefix).value_or(prefix));
    if (!held)
        throw InputError(msg("another fix, or its installer, is still at work in {folder}. Wait until it has ended",
                             {{"folder", prefix}}));
    return held;
}

FixAnswer undo(const Repair& job, const Facts& facts, UndoRecord record) {
    const Transaction transaction(*job.host, job.terms->preferences(), {facts, job.terms->catalog()}, &record);
    const UndoStore store(*job.host, *facts.python);
    const Contents now = transaction.contents();
    if (record.state == UndoRecord::State::unspecific) record = remedy::narrowed(record, now, facts);
    const auto reversal = remedy::reversal_of(record, now);
    if (reversal.exchange.empty()) {
        if (!job.dry_run) store.remove();
        return {Outcome::nothing_to_do};
    }
    FixAnswer answer{Outcome::planned, transaction.plan_for(reversal, now), transaction.folder()};
    if (record.state == UndoRecord::State::unfinished)
        answer.plan->summary = msg("take back the last fix, which was ended half-way");

    Transaction::Result result{Outcome::by_hand, reversal.obstacle};
    if (reversal.obstacle.empty()) {
        if (job.dry_run) return answer;
        result = job.is_wanted({{}, facts, answer}) ? transaction.undo(record, *answer.plan)
                                                    : Transaction::Result{Outcome::declined};
    }
    answer.outcome = result.outcome;
    answer.is_an_undoing = true;
    if (result.outcome == Outcome::failed) answer.state = result.remark;
    if (result.outcome == Outcome::by_hand) remedy::leave_to_the_user(*answer.plan, result.remark);
    const bool is_stuck = result.outcome == Outcome::failed || result.outcome == Outcome::by_hand;
    if (is_stuck && record.state == UndoRecord::State::unfinished)
        answer.state =
            msg("The last fix was ended half-way, and could not be taken back. Once you have repaired the environment "
                "yourself, delete {file}.",
                {{"file", store.file()}});
    return answer;
}

Report repair(const Repair& job, Report report) {
    const Facts facts = *report.facts;
    const resolve::Situation situation(facts, job.terms->catalog());
    const bool may_install = facts.python && has_problem(report.findings);
    const auto transaction =
        may_install ? std::optional(Transaction(*job.host, job.terms->preferences(), situation)) : std::nullopt;
    Finding* chosen = choose_finding(report, situation, transaction ? transaction->contents() : Contents{});
    if (chosen == nullptr || !transaction) {
        report.answer = FixAnswer{has_problem(report.findings) ? Outcome::by_hand : Outcome::nothing_to_do};
        return report;
    }
    FixAnswer answer{Outcome::planned, chosen->fix, transaction->folder(), job.undo_command(*facts.python)};
    report.answer = answer;
    if (job.dry_run) return report;

    const auto result =
        job.is_wanted(report) ? transaction->apply(*answer.plan) : Transaction::Result{Outcome::declined};
    answer.outcome = result.outcome;
    if (!result.has_changed) answer.undo.reset();
    if (result.outcome == Outcome::failed) answer.state = result.remark;
    if (result.outcome == Outcome::by_hand) {
        remedy::leave_to_the_user(*chosen->fix, result.remark);
        answer.plan.reset();
    } else if (result.outcome != Outcome::declined) {
        report = checked(job);
    }
    report.answer = answer;
    return report;
}

}  // namespace

Report carry_out(const Repair& job) {
    auto report = checked(job);
    const Facts facts = *report.facts;
    if (job.undo && !facts.python) throw InputError(msg("no Python was found on PATH"));
    const auto held = lock(job, facts);
    const auto record = facts.python ? UndoStore(*job.host, *facts.python).read() : std::nullopt;
    if (job.undo && !record)
        throw InputError(
            msg("cuwhy has made no fix in {folder} that is still to undo", {{"folder", facts.python->prefix}}));

    // What an installer left half done would mislead the check, so it is taken back first.
    if (job.undo || (record && record->state == UndoRecord::State::unfinished)) {
        const auto answer = undo(job, facts, *record);
        const bool is_undone = answer.outcome == Outcome::applied || answer.outcome == Outcome::nothing_to_do;
        // The old state had its faults, and whoever undoes a fix knows that.
        if (job.undo || !is_undone) return {{}, merge(job.terms->supposed(), job.read_machine()), answer};
        report = checked(job);
    }
    return repair(job, std::move(report));
}

}  // namespace cuwhy::act
