#include "engine/first_failure.h"

#include "base/text.h"

namespace cuwhy::engine {
namespace {

using job::Job;
using job::Log;
using text::RankRecord;

constexpr int kKilled = -9;

/// For a line that names no rank: the one whose end in torchrun's summary fits it, and that waited for nobody.
std::optional<int> rank_by_its_end(const Job& job, const Log& log, bool was_killed) {
    const auto fits = [&](int /*rank*/, const RankRecord& record) {
        const int status = record.exit_status.value_or(0);
        return record.echo_line == 0 && (was_killed ? status == kKilled : status != 0 && status != kStopped);
    };
    auto ranks = ranks_where(
        job, [&](int rank, const RankRecord& record) { return log.roll.ranks.contains(rank) && fits(rank, record); });
    if (ranks.empty()) ranks = ranks_where(job, fits);
    return ranks.size() == 1 ? std::optional(ranks.front()) : std::nullopt;
}

std::optional<int> printer_of(const Job& job, const Log& log, const Symptom& symptom) {
    const bool was_killed = symptom.id == "killed" || symptom.id == "ram-killed";
    const auto named = to_int(TextLine::of(symptom.source).value_or(TextLine{}).rank);
    if (named || log.rank) return named ? named : log.rank;
    return rank_by_its_end(job, log, was_killed);
}

bool follows_own_echo(const Log& log, const Symptom& symptom) {
    const auto named = to_int(TextLine::of(symptom.source).value_or(TextLine{}).rank);
    return std::ranges::any_of(log.roll.ranks, [&](const auto& one) {
        return (log.rank || one.first == named) && one.second.echo_line != 0 && one.second.echo_line < symptom.line;
    });
}

const Symptom* symptom_of_finding(const Finding& finding, const std::vector<Facts>& states) {
    for (const auto& facts : states) {
        for (const auto& symptom : facts.symptoms) {
            if (symptom.id == finding.symptom && symptom.line == finding.line) return &symptom;
        }
    }
    return nullptr;
}

std::optional<OwnFailure> known_failure_in(const Job& job, const Log& log, const std::vector<Finding>& findings) {
    for (const auto& finding : findings) {
        const Symptom* symptom = symptom_of_finding(finding, log.states);
        if (finding.severity != Severity::error || symptom == nullptr || text::is_echo(symptom->id)) continue;
        // These say only that some process failed.
        if (includes(std::array{"launcher-ended", "something-failed", "nccl-failed", "error-line"}, symptom->id) ||
            (job.ranks.has_echo && finding.cause == "cuda-error-code" && contains(symptom->text, "nccl")) ||
            follows_own_echo(log, *symptom))
            continue;
        const auto rank = printer_of(job, log, *symptom);
        // A launcher kills the ranks that are stuck.
        if (symptom->id == "killed" && !rank && job.ranks.has_echo && log.roll.ranks.size() > 1 &&
            ranks_where(job, [](int, const RankRecord& one) {
                return one.exit_status == kKilled && one.echo_line == 0;
            }).empty())
            continue;
        return OwnFailure{&log, *symptom, rank};
    }
    return std::nullopt;
}

/// Such an exception is left to the causes of that wording.
bool has_wording(const Log& log, const Symptom& exception) {
    return std::ranges::any_of(log.states.back().symptoms, [&](const Symptom& symptom) {
        return symptom.is_failure && (symptom.line == exception.line || contains(exception.text, symptom.text));
    });
}

std::optional<OwnFailure> exception_in(const Job& job, const Log& log) {
    // One that was caught, and printed, is followed by more.
    constexpr size_t kMostLinesAfter = 40;
    std::optional<OwnFailure> first;
    for (const auto& [rank, record] : log.roll.ranks) {
        if (!record.exception || (first && first->symptom.line < record.exception->line)) continue;
        if (has_wording(log, *record.exception)) continue;
        const bool is_named = rank != text::kUnnamedRank;
        const auto raiser = is_named ? rank : printer_of(job, log, *record.exception);
        const bool is_last = record.exception->line + kMostLinesAfter > log.roll.lines && job.ranks.has_echo;
        const RankRecord& whole = record_of(job, raiser);
        if (raiser && whole.echo_line == 0 && (is_named || is_last || job::gave_up(whole)))
            first = OwnFailure{&log, *record.exception, raiser, true};
    }
    return first;
}

std::string time_of(const Job& job, const OwnFailure& failure) {
    const auto& symptom = failure.symptom;
    const auto printed = text::clock_in(symptom.surroundings + " " + symptom.text);
    return printed.empty() ? record_of(job, failure.rank).ended_at : printed;
}

/// By the clock, where both have one. Else a failure that ended its process comes before one that it went on from.
bool comes_before(const Job& job, const OwnFailure& one, const OwnFailure& other) {
    // A card says that of a peer that has died, too.
    const auto may_be_echo = [](const OwnFailure& failure) { return contains(failure.symptom.text, "Got completion"); };
    if (may_be_echo(one) != may_be_echo(other)) return may_be_echo(other);
    const auto time = time_of(job, one);
    const auto other_time = time_of(job, other);
    if (!time.empty() && !other_time.empty() && time != other_time && one.rank != other.rank) return time < other_time;
    const auto weakness = [&](const OwnFailure& failure) {
        return std::tuple(one.log != other.log && failure.symptom.manner == Symptom::Manner::warned,
                          record_of(job, failure.rank).echo_line != 0, failure.is_bare_exception,
                          failure.symptom.id == "killed");
    };
    return weakness(one) < weakness(other);
}

}  // namespace

const RankRecord& record_of(const Job& job, std::optional<int> rank) {
    static const RankRecord unknown;
    const auto found = job.ranks.records.find(rank.value_or(text::kUnnamedRank));
    return found == job.ranks.records.end() ? unknown : found->second;
}

std::vector<int> ranks_where(const Job& job, const std::function<bool(int, const RankRecord&)>& holds) {
    std::vector<int> ranks;
    for (const auto& [rank, record] : job.ranks.records) {
        if (holds(rank, record)) ranks.push_back(rank);
    }
    return ranks;
}

std::optional<OwnFailure> first_failure(const Job& job, const std::vector<std::vector<Finding>>& findings) {
    std::optional<OwnFailure> first;
    for (size_t index = 0; index < job.logs.size(); ++index) {
        const Log& log = job.logs[index];
        for (const auto& failure : {known_failure_in(job, log, findings[index]), exception_in(job, log)}) {
            if (failure && (!first || comes_before(job, *failure, *first))) first = failure;
        }
    }
    return first;
}

}  // namespace cuwhy::engine
