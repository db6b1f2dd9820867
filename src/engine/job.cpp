#include "engine/job.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/diagnose.h"
#include "engine/first_failure.h"
#include "job/parting.h"

namespace cuwhy::engine {
namespace {

using job::Job;
using job::Log;
using job::Parting;
using text::RankRecord;

/// With no failure of a process's own, the log that says most.
size_t most_telling(const std::vector<std::vector<Finding>>& findings) {
    const auto weakness = [](const std::vector<Finding>& found) {
        if (found.empty()) return std::tuple(true, Severity::note, 0);
        return std::tuple(false, found.front().severity, -found.front().odds);
    };
    return static_cast<size_t>(std::ranges::min_element(findings, {}, weakness) - findings.begin());
}

/// The failures give way to a verdict, which detectors/jobs.cpp hands to its cause. The clues stay, for the fix.
std::vector<Facts> with_verdict(const Log* log, Symptom verdict) {
    Facts facts = log == nullptr ? Facts{.hearsay = true} : log->states.back();
    std::erase_if(facts.symptoms, [&](const Symptom& symptom) {
        const bool is_its_line = symptom.line == verdict.line && symptom.id.starts_with("not-cuda");
        return !is_its_line &&
               (symptom.is_failure || symptom.id.starts_with("not-cuda") || contains(symptom.id, "exception") ||
                includes(std::array{"error-line", "something-failed", "own-verdict"}, symptom.id));
    });
    verdict.id = "job-verdict";
    verdict.sequel = Symptom::Sequel::nothing;
    verdict.manner = Symptom::Manner::raised;
    facts.symptoms.push_back(std::move(verdict));
    return {std::move(facts)};
}

Symptom verdict_on(const Parting& parting, const Job& job, const Log* log) {
    Symptom verdict{.text = parting.usual.signature};
    if (const auto file = job.dumps.files.find(parting.others.front()); file != job.dumps.files.end())
        verdict.source = file->second.path;
    for (const auto& symptom : log == nullptr ? std::vector<Symptom>{} : log->states.back().symptoms) {
        if (!text::is_echo(symptom.id)) continue;
        verdict = {
            .text = symptom.text, .source = symptom.source, .surroundings = symptom.surroundings, .line = symptom.line};
        break;
    }
    verdict.values = {
        {"verdict", parting.kind == Parting::Kind::absent ? "absent" : "different"},
        {parting.ranks.size() == 1 ? "culprit" : "culprits", parting.is_settled ? job::ranges_of(parting.ranks) : ""},
        {"usual_call", parting.usual.signature},
        {"odd_call", parting.odd.signature},
        {"is_proven", parting.is_proven ? "yes" : ""}};
    return verdict;
}

Message place_of(const Frame& frame) {
    return msg("{file}, line {line}", {{"file", frame.file}, {"line", frame.line}});
}

Message ranks_label(const std::vector<int>& ranks) {
    const std::vector<Argument> numbers{{"ranks", job::ranges_of(ranks)}};
    return ranks.size() == 1 ? msg("Rank {ranks}", numbers) : msg("Ranks {ranks}", numbers);
}

void add_call(Finding& finding, const std::vector<int>& ranks, Message did, const job::Call& call) {
    finding.evidence.push_back({ranks_label(ranks), std::move(did), ""});
    if (call.frame) finding.evidence.push_back({{}, place_of(*call.frame), ""});
}

void name_rank(Finding& finding, const Job& job, int rank, const std::optional<Frame>& frame) {
    finding.rank = rank;
    finding.host = record_of(job, rank).host;
    if (frame) finding.location = Location{frame->file, frame->line};
    const std::vector<Argument> names{{"rank", rank}, {"host", finding.host}};
    finding.evidence.push_back(
        {msg("At fault"), finding.host.empty() ? msg("rank {rank}", names) : msg("rank {rank}, on host {host}", names),
         ""});
}

void describe(Finding& finding, const Job& job, const Parting& parting) {
    const auto call = [&](const job::Call& one) {
        const auto number = parting.sequence == 0 ? "" : ", #" + std::to_string(parting.sequence);
        return std::vector<Argument>{{"call", one.signature + number}};
    };
    const bool is_absent = parting.kind == Parting::Kind::absent;
    // What a dump says is in the lines that follow.
    if (finding.line == 0) finding.evidence.clear();
    if (parting.is_settled)
        name_rank(finding, job, parting.ranks.front(), is_absent ? std::nullopt : parting.odd.frame);
    if (!is_absent) {
        const auto did = [&](const job::Call& one) {
            return one.signature.empty() ? msg("left no dump") : msg("called {call}", call(one));
        };
        add_call(finding, parting.ranks, did(parting.odd), parting.odd);
        add_call(finding, parting.others, did(parting.usual), parting.usual);
        return;
    }
    if (!parting.odd.signature.empty()) {
        add_call(finding, parting.ranks, msg("last called {call}", {{"call", parting.odd.signature}}), parting.odd);
    } else if (!parting.is_proven) {
        add_call(finding, parting.ranks, parting.sequence == 0 ? msg("reported no time-out") : msg("left no dump"), {});
    }
    add_call(finding, parting.others,
             parting.usual.signature.empty() ? msg("only waited") : msg("waited in {call}", call(parting.usual)),
             parting.usual);
}

void describe(Finding& finding, const Job& job, const OwnFailure& failure) {
    if (failure.is_bare_exception && failure.symptom.frame)
        finding.evidence.push_back({msg("Your code"), place_of(*failure.symptom.frame), ""});
    if (!failure.rank) return;
    const bool has_traceback = failure.symptom.frame && failure.symptom.id != "killed";
    name_rank(finding, job, *failure.rank,
              failure.is_bare_exception ? failure.symptom.frame
                                        : (has_traceback ? record_of(job, failure.rank).frame : std::nullopt));
    const auto waiting =
        ranks_where(job, [&](int rank, const RankRecord& one) { return one.echo_line != 0 && rank != failure.rank; });
    if (!waiting.empty()) add_call(finding, waiting, msg("only waited"), {});
}

/// Among several files, a line needs its file's name.
void name_file(std::vector<Finding>& findings, const Log& log) {
    for (auto& finding : findings) {
        for (auto& evidence : finding.evidence) {
            if (const auto line = TextLine::of(evidence.source); line && !log.path.empty())
                evidence.source = log.path + ":" + std::to_string(line->number);
        }
    }
}

/// A hang whose rank the logs cannot tell.
void advise_dumps(std::vector<Finding>& findings, const Job& job) {
    if (!job.dumps.files.empty() || job.ranks.records.empty()) return;
    for (auto& finding : findings) {
        if (!finding.fix ||
            !includes(std::array{"collective-timed-out", "ranks-differ", "job-verdict"}, finding.symptom) ||
            !finding.cause.starts_with("collective-"))
            continue;
        finding.fix->remarks.push_back(
            msg("To see each rank's last calls, set TORCH_FR_BUFFER_SIZE=2000, TORCH_NCCL_DUMP_ON_TIMEOUT=1 and "
                "TORCH_FR_DUMP_TEMP_FILE=trace_. After the next time-out with NCCL, run: cuwhy explain trace_*"));
    }
}

void tell_what_was_read(ExplainAnswer& answer, const Job& job) {
    constexpr size_t kMostNamed = 3;
    answer.is_of_a_job = true;
    answer.unread = job.unread;
    std::vector<int> dumped;
    for (const auto& [rank, file] : job.dumps.files) dumped.push_back(rank);
    std::vector<Evidence> lines;
    if (job.log_count > 0) lines.push_back({msg("Logs"), verbatim(std::to_string(job.log_count)), ""});
    if (!dumped.empty()) lines.push_back({msg("Dumps"), ranks_label(dumped), ""});
    answer.overview.insert(answer.overview.begin(), lines.begin(), lines.end());

    if (!dumped.empty() && job.dumps.groups.empty())
        answer.unread.push_back(
            {"dumps", msg("this dump has no collectives. Set TORCH_FR_BUFFER_SIZE=2000, and run the job again")});
    std::set<int> missing;
    for (const auto& [name, group] : job.dumps.groups) missing.insert(group.members.begin(), group.members.end());
    for (const int rank : dumped) missing.erase(rank);
    if (!missing.empty())
        answer.unread.push_back({"dumps", msg("these ranks have no dump here: {ranks}",
                                              {{"ranks", job::ranges_of({missing.begin(), missing.end()})}})});
    if (job.passed_over.empty()) return;
    std::vector<std::string> names;
    for (const auto& file : job.passed_over) {
        if (names.size() <= kMostNamed) names.push_back(names.size() < kMostNamed ? path::filename(file) : "...");
    }
    answer.unread.push_back(
        {"files", msg("passed over, as no logs or dumps ({count}): {files}",
                      {{"count", std::to_string(job.passed_over.size())}, {"files", join(names, ", ")}})});
}

/// Why a job ended: at most one of the two, and the log that shows it.
struct Verdict {
    const Log* log = nullptr;
    std::optional<OwnFailure> failure;
    std::optional<Parting> parting;
};

/// In one text, an exception is the job's business only if it is one rank's, and brought others down.
bool brought_others_down(const Job& job, const OwnFailure& failure) {
    const auto& ranks = failure.log->roll.ranks;
    const auto has_raised_too = [&](const auto& one) {
        return one.first != text::kUnnamedRank && one.first != failure.rank && one.second.exception;
    };
    const auto was_stopped = [](const auto& one) { return one.second.exit_status == kStopped; };
    return job.ranks.has_echo ||
           (std::ranges::any_of(ranks, was_stopped) && std::ranges::none_of(ranks, has_raised_too));
}

Verdict verdict_of(const Job& job, const std::vector<std::vector<Finding>>& findings) {
    Verdict verdict{.failure = first_failure(job, findings), .parting = job::parting_in(job.dumps, job.ranks.has_echo)};
    auto& [log, failure, parting] = verdict;
    if (failure && failure->is_bare_exception && failure->log->path.empty() && !brought_others_down(job, *failure))
        failure.reset();
    // The dumps show that this rank only waited, whatever it printed afterwards.
    if (failure && parting && parting->is_proven && includes(parting->others, failure->rank)) failure.reset();
    if (failure) {
        if (!failure->rank && parting && parting->ranks.size() == 1 && parting->kind == Parting::Kind::absent)
            failure->rank = parting->ranks.front();
        return {failure->log, failure, std::nullopt};
    }
    if (job.logs.empty()) return verdict;
    const size_t index = most_telling(findings);
    log = &job.logs[index];
    // A rank that the others could not reach, or whose message had another size, is not late.
    const bool has_other_cause =
        has_error(findings[index]) && !findings[index].front().is_candidate() &&
        !includes(std::array{"collective-timed-out", "nccl-gave-up"}, findings[index].front().symptom);
    if (parting && !parting->is_proven && has_other_cause) {
        const bool sizes_differ = findings[index].front().symptom == "ranks-differ";
        parting = sizes_differ ? job::parting_by_size(job.dumps, *parting) : std::nullopt;
    }
    if (parting || has_other_cause) return verdict;
    parting = job::parting_in(job.ranks);
    // The cases for a time-out know more of one that no rank can be named for.
    if (parting && !parting->is_settled && parting->kind == Parting::Kind::different) parting.reset();
    return verdict;
}

void name_culprit(std::vector<Finding>& findings, const Job& job, const std::optional<OwnFailure>& failure,
                  const std::optional<Parting>& parting) {
    const bool has_rank = failure && failure->rank;
    std::erase_if(findings, [&](const Finding& finding) { return has_rank && text::is_echo(finding.symptom); });
    for (auto& finding : findings) {
        if (finding.severity == Severity::note && finding.symptom != "job-verdict") continue;
        if (parting && finding.symptom == "job-verdict") describe(finding, job, *parting);
        if (failure && finding.line == failure->symptom.line) describe(finding, job, *failure);
    }
    if (!failure) advise_dumps(findings, job);
}

}  // namespace

Report explain_job(const Job& job, const Terms& terms, const OriginFinder& origin_of) {
    const auto explained = [&](const std::vector<Facts>& states) { return explain(states, terms, origin_of(states)); };
    const bool is_one_text = job.logs.size() == 1 && job.logs.front().path.empty();
    if (is_one_text && job.ranks.records.empty()) return explained(job.logs.front().states);

    std::vector<std::vector<Finding>> findings;
    for (const auto& log : job.logs)
        findings.push_back(diagnose::diagnose({first_failed(log.states, terms), terms.catalog()}));
    const auto [log, failure, parting] = verdict_of(job, findings);
    Report report;
    if (parting) {
        report = explained(with_verdict(log, verdict_on(*parting, job, log)));
    } else if (failure && failure->is_bare_exception) {
        Symptom raised = failure->symptom;
        raised.values = {{"verdict", "raised"},
                         {"culprit", std::to_string(failure->rank.value_or(0))},
                         {"is_plain", is_one_text && !job.ranks.has_echo ? "yes" : ""}};
        report = explained(with_verdict(log, std::move(raised)));
    } else {
        report = explained(log == nullptr ? std::vector{Facts{.hearsay = true}} : log->states);
    }
    name_culprit(report.findings, job, failure, parting);
    if (log != nullptr) name_file(report.findings, *log);
    if (!is_one_text) tell_what_was_read(std::get<ExplainAnswer>(report.answer), job);
    return report;
}

}  // namespace cuwhy::engine
