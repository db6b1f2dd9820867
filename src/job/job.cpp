#include "job/job.h"

#include <array>
#include <utility>

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::job {
namespace {

constexpr size_t kHead = 4096;
constexpr size_t kMostKindsOfLog = 256;
constexpr int kAborted = -6;

void refuse_if_too_large(const std::string& dump) {
    if (dump.size() > kLargestDump) throw Damaged(msg("it is larger than {size}", {{"size", "64 MiB"}}));
}

std::string unpacked(std::string bytes, bool is_whole) {
    if (!bytes.starts_with(text::Gunzip::kMagic)) return bytes;
    std::string plain;
    text::Gunzip gunzip([&](std::string_view more) { refuse_if_too_large(plain.append(more)); });
    gunzip.feed(bytes);
    if (is_whole) gunzip.finish();
    return plain;
}

bool starts_as_pickle(std::string_view head) {
    return head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
}

bool starts_as_dump(std::string_view head) {
    constexpr std::array kKeys{R"("pg_config":)", R"("comm_lib_version":)", R"("collective_seq_id":)",
                               R"("profiling_name":)", R"("nccl_comm_state":)"};
    const auto is_there = [&](const char* key) { return contains(head.substr(0, kHead), key); };
    return starts_as_pickle(head) || (trim(head).starts_with('{') && std::ranges::any_of(kKeys, is_there));
}

/// PyTorch writes no rank into a dump, and ends the file's name with it.
std::optional<int> last_number_in(std::string_view name) {
    constexpr std::string_view kDigits = "0123456789";
    name = name.substr(0, name.find_last_of(kDigits) + 1);
    const int rank = text::rank_of(name.substr(name.find_last_not_of(kDigits) + 1));
    return rank == text::kUnnamedRank ? std::nullopt : std::optional(rank);
}

/// The one rank that a log's prefixes name, unless a launcher wrote it: the other ranks may just have been silent.
std::optional<int> sole_rank_of(const text::Roll& roll) {
    const auto first = roll.ranks.upper_bound(text::kUnnamedRank);
    if (first == roll.ranks.end() || std::next(first) != roll.ranks.end()) return std::nullopt;
    return first->first;
}

void join_records(text::RankRecord& known, const text::RankRecord& more) {
    if (known.host.empty()) known.host = more.host;
    if (more.exit_status) std::tie(known.exit_status, known.ended_at) = std::tie(more.exit_status, more.ended_at);
    if (known.echo_line == 0) known.echo_line = more.echo_line;
    known.has_timed_out = known.has_timed_out || more.has_timed_out;
    if (known.wait.sequence.empty() && !more.wait.operation.empty()) known.wait = more.wait;
    if (!known.frame) known.frame = more.frame;
}

void add_ranks(const Log& log, Ranks& ranks) {
    ranks.size = std::max(ranks.size, log.roll.size);
    if (log.rank) ranks.with_own_log.insert(*log.rank);
    const auto add = [&](int rank, const text::RankRecord& record) {
        if (rank == text::kUnnamedRank) return;
        text::RankRecord& known = ranks.records[rank];
        join_records(known, record);
        // In the log of a whole job, the one host that is named need not be this rank's.
        if (known.host.empty() && log.roll.hosts.size() == 1 && !log.path.empty()) known.host = *log.roll.hosts.begin();
    };
    add(log.rank.value_or(text::kUnnamedRank), {});
    for (const auto& [rank, record] : log.roll.ranks) {
        ranks.has_timed_out = ranks.has_timed_out || record.has_timed_out;
        ranks.has_echo = ranks.has_echo || record.echo_line != 0;
        add(rank == text::kUnnamedRank ? log.rank.value_or(rank) : rank, record);
    }
}

std::string kind_of(const Log& log) {
    std::set<std::string> said;
    for (const auto& facts : log.states) {
        for (const auto& symptom : facts.symptoms)
            said.insert(symptom.id + (symptom.sequel == Symptom::Sequel::nothing ? "" : " outlived"));
    }
    for (const auto& [rank, record] : log.roll.ranks) {
        if (record.exception) said.emplace(before(record.exception->text, ":"));
    }
    return join({said.begin(), said.end()}, "\n");
}

std::string time_of_failure(const Log& log) {
    for (const auto& symptom : log.states.front().symptoms) {
        if (!symptom.is_failure || symptom.manner == Symptom::Manner::warned) continue;
        if (auto time = text::clock_in(symptom.surroundings + " " + symptom.text); !time.empty()) return time;
    }
    return "";
}

}  // namespace

bool gave_up(const text::RankRecord& record) { return record.exit_status > 0 || record.exit_status == kAborted; }

void JobReader::read(const std::string& path, std::optional<int> rank, const Feed& feed) {
    // All of a dump, or the start of a log.
    std::string bytes;
    bool is_a_dump = false;
    std::optional<text::TextReader> reader;
    const auto as_text = [](const auto& step) {
        try {
            step();
        } catch (const Damaged& refusal) {
            throw NoLog(refusal.message());
        }
    };
    const auto decide = [&] {
        is_a_dump = starts_as_dump(unpacked(bytes.substr(0, kHead), false));
        if (!is_a_dump) as_text([&] { reader.emplace(*catalog_, true, threads_, patterns_).feed(bytes); });
    };
    feed([&](std::string_view more) {
        if (reader) {
            reader->feed(more);
            return;
        }
        refuse_if_too_large(bytes.append(more.substr(0, kHead)));
        more.remove_prefix(std::min(more.size(), kHead));
        if (!is_a_dump && bytes.size() >= kHead) decide();
        if (reader) {
            reader->feed(more);
        } else {
            refuse_if_too_large(bytes.append(more));
        }
    });
    const bool is_short = !reader && !is_a_dump;
    if (is_short) decide();
    if (!reader) {
        add_dump(path, rank, std::move(bytes));
        return;
    }
    Log log{.path = is_lone_ ? "" : path, .rank = rank};
    const auto finish = [&] { log.states = reader->finish(); };
    if (is_short && !bytes.starts_with(text::Gunzip::kMagic)) {
        as_text(finish);
    } else {
        finish();
    }
    log.roll = reader->roll();
    add_log(std::move(log));
}

void JobReader::add_dump(const std::string& path, std::optional<int> rank, std::string bytes) {
    bytes = unpacked(std::move(bytes), true);
    const auto values = starts_as_pickle(bytes) ? PlainValues::of_pickle(bytes) : PlainValues::of_json(bytes);
    if (!is_dump(values)) throw NoLog(msg("this is no dump of PyTorch's flight recorder"));
    if (!rank) rank = last_number_in(path::filename(path));
    if (!rank) throw Damaged(msg("the name of a dump must end with its rank, as in trace_3"));
    if (const auto known = job.dumps.files.find(*rank); known != job.dumps.files.end()) {
        // A rank may write its dump in both forms.
        if (path::parent(known->second.path) == path::parent(path)) return;
        throw Damaged(msg("{file} is a dump of the same rank", {{"file", known->second.path}}));
    }
    job.dumps.add(values, *rank, path);
}

void JobReader::add_log(Log log) {
    ++job.log_count;
    const auto sole = sole_rank_of(log.roll);
    const auto is_of_a_launcher = [](const Facts& facts) { return facts.saw("by-torchrun") != nullptr; };
    // A prefix is PyTorch's own word, and a file's name only the user's.
    if (sole && (log.rank || (!log.path.empty() && std::ranges::none_of(log.states, is_of_a_launcher))))
        log.rank = sole;
    if (!sole && log.roll.ranks.upper_bound(text::kUnnamedRank) != log.roll.ranks.end()) log.rank.reset();
    log.failed_at = time_of_failure(log);
    add_ranks(log, job.ranks);

    auto kind = kind_of(log);
    if (const auto known = kinds_.find(kind); known != kinds_.end()) {
        Log& kept = job.logs[known->second];
        if (!log.failed_at.empty() && log.failed_at < kept.failed_at) kept = std::move(log);
    } else if (job.logs.size() < kMostKindsOfLog) {
        kinds_.emplace(std::move(kind), job.logs.size());
        job.logs.push_back(std::move(log));
    } else {
        job.unread.push_back({"files", trouble_with(log.path, msg("there are too many different logs for one job"))});
    }
}

}  // namespace cuwhy::job
