#include "job/parting.h"

#include <array>

#include "base/text.h"

namespace cuwhy::job {
namespace {

/// Ranks by what they called.
struct Camp {
    Call call;
    std::vector<int> ranks;
    /// How often the job has made this call, which tells the usual one where the camps are equally large.
    size_t habit = 0;

    void add(int rank, const Call& its_call) {
        if (!call.frame) call = its_call;
        ranks.push_back(rank);
    }
    [[nodiscard]] auto weight() const { return std::pair(ranks.size(), habit); }
};
using Camps = std::map<std::string, Camp>;

Parting difference_between(const Camps& camps) {
    const auto lighter = [](const auto& one, const auto& other) { return one.second.weight() < other.second.weight(); };
    const Camp& usual = std::ranges::max_element(camps, lighter)->second;
    Parting parting{.kind = Parting::Kind::different, .others = usual.ranks, .usual = usual.call};
    for (const auto& [signature, camp] : camps) {
        if (&camp == &usual) continue;
        parting.is_settled = parting.is_settled && camp.weight() < usual.weight();
        if (!parting.ranks.empty() && parting.ranks.size() <= camp.ranks.size()) continue;
        parting.ranks = camp.ranks;
        parting.odd = camp.call;
    }
    return parting;
}

const Call& call_at(const Dumps& dumps, const Track& track, int64_t sequence) {
    const bool has_it = sequence >= track.first && sequence <= track.last();
    return dumps.calls[has_it ? track.calls[static_cast<size_t>(sequence - track.first)] : 0];
}

int64_t last_completed(const Group& group) {
    int64_t last = 0;
    for (const auto& [rank, track] : group.tracks) last = std::max(last, track.completed);
    return last;
}

std::optional<int64_t> first_difference(const Dumps& dumps, const Group& group) {
    std::map<int64_t, const std::string*> seen;
    std::optional<int64_t> first;
    for (const auto& [rank, track] : group.tracks) {
        for (int64_t sequence = track.first; sequence <= track.last() && sequence < first.value_or(INT64_MAX);
             ++sequence) {
            const std::string& signature = call_at(dumps, track, sequence).signature;
            if (signature.empty()) continue;
            const std::string* known = seen.try_emplace(sequence, &signature).first->second;
            if (known != &signature && *known != signature) first = sequence;
        }
    }
    return first;
}

std::optional<Parting> difference_in(const Dumps& dumps, const Group& group) {
    const auto sequence = first_difference(dumps, group);
    if (!sequence) return std::nullopt;
    Camps camps;
    for (const auto& [rank, track] : group.tracks) {
        const Call& call = call_at(dumps, track, *sequence);
        if (!call.signature.empty()) camps[call.signature].add(rank, call);
    }
    const Track& track = group.tracks.begin()->second;
    for (int64_t earlier = track.first; earlier < std::min(*sequence, track.last() + 1); ++earlier) {
        const auto camp = camps.find(call_at(dumps, track, earlier).signature);
        if (camp != camps.end()) ++camp->second.habit;
    }
    Parting parting = difference_between(camps);
    parting.sequence = *sequence;
    parting.is_proven = true;
    return parting;
}

/// The first collective of a group that some members are in, and others are not known to have reached.
struct Stall {
    const Group* group = nullptr;
    int64_t sequence = 0;
    std::vector<int> present;
    std::vector<int> behind;
    std::vector<int> without_dump;
};

std::optional<Stall> stall_in(const Dumps& dumps, const Group& group, bool has_stalled) {
    Stall stall{.group = &group};
    std::map<int, int64_t> reached;
    bool is_pending = false;
    for (const auto& [rank, track] : group.tracks) {
        reached[rank] = track.last();
        is_pending = is_pending || track.is_pending;
    }
    for (const int rank : group.members) {
        const auto file = dumps.files.find(rank);
        if (file == dumps.files.end()) stall.without_dump.push_back(rank);
        if (file != dumps.files.end() && file->second.is_whole) reached.try_emplace(rank, 0);
    }
    const auto [least, most] = std::ranges::minmax_element(reached, {}, [](const auto& one) { return one.second; });
    const bool are_level = least->second == most->second;
    const int64_t completed = last_completed(group);
    // A collective that has ended was joined by all, whatever an older dump says.
    stall.sequence = std::max(least->second + (are_level ? 0 : 1), completed + 1);
    if (are_level && completed > 0) stall.sequence = completed + 1;
    if (stall.sequence > most->second) return std::nullopt;
    for (const auto& [rank, last] : reached) {
        if (last >= stall.sequence) stall.present.push_back(rank);
        if (last < stall.sequence && last >= completed) stall.behind.push_back(rank);
    }
    const bool lacks_one = !stall.without_dump.empty() && (is_pending || has_stalled);
    return !stall.behind.empty() || lacks_one ? std::optional(stall) : std::nullopt;
}

Parting absence_from(const Dumps& dumps, const Stall& stall, std::vector<int> absent) {
    Parting parting{.ranks = std::move(absent), .others = stall.present, .sequence = stall.sequence};
    for (const int rank : stall.present) {
        const auto track = stall.group->tracks.find(rank);
        if (!parting.usual.frame) parting.usual = call_at(dumps, track->second, stall.sequence);
    }
    if (const auto track = stall.group->tracks.find(parting.ranks.front()); track != stall.group->tracks.end())
        parting.odd = call_at(dumps, track->second, track->second.last());
    return parting;
}

/// A rank that is missing from one group because it waits in another is not at fault.
std::optional<Parting> absence_in(const Dumps& dumps, const std::vector<Stall>& stalls) {
    std::set<int> waiting;
    for (const auto& stall : stalls) waiting.insert(stall.present.begin(), stall.present.end());
    for (const auto& [rank, file] : dumps.files) {
        if (file.waits_for_a_peer) waiting.insert(rank);
    }
    for (const auto& stall : stalls) {
        auto idle = stall.behind;
        std::erase_if(idle, [&](int rank) { return waiting.contains(rank); });
        if (idle.empty()) continue;
        Parting parting = absence_from(dumps, stall, std::move(idle));
        parting.is_proven = true;
        return parting;
    }
    for (const auto& stall : stalls) {
        // Of many that are missing, most were only not collected.
        if (stall.without_dump.empty() || stall.without_dump.size() > dumps.files.size()) continue;
        Parting parting = absence_from(dumps, stall, stall.without_dump);
        parting.is_settled = parting.ranks.size() == 1;
        return parting;
    }
    // Each waits for one that waits in turn.
    const auto stuck = std::ranges::find_if(stalls, [](const Stall& stall) { return !stall.behind.empty(); });
    if (stuck == stalls.end()) return std::nullopt;
    Parting parting = absence_from(dumps, *stuck, stuck->behind);
    parting.is_settled = false;
    return parting;
}

/// Only calls at one step can be compared, and sends differ from receives by design.
std::optional<Parting> difference_in(const Ranks& ranks) {
    constexpr std::array kOfOneSize{"ALLREDUCE", "BROADCAST", "ALLGATHER", "_ALLGATHER_BASE", "_REDUCE_SCATTER_BASE"};
    constexpr std::array kFunctions{"all_reduce",
                                    "broadcast",
                                    "all_gather",
                                    "barrier",
                                    "reduce",
                                    "gather",
                                    "scatter",
                                    "all_gather_into_tensor",
                                    "reduce_scatter_tensor",
                                    "all_to_all_single"};
    const std::string& sequence = ranks.records.begin()->second.wait.sequence;
    Camps camps;
    for (const auto& [rank, record] : ranks.records) {
        const text::Wait& wait = record.wait;
        if (wait.sequence != sequence ||
            (!includes(kOfOneSize, wait.operation) && !includes(kFunctions, wait.operation)))
            return std::nullopt;
        const auto signature = wait.operation + (wait.elements.empty() ? "" : "(" + wait.elements + ")");
        camps[signature].add(rank, {signature, record.frame});
    }
    if (camps.size() != 2) return std::nullopt;
    Parting parting = difference_between(camps);
    parting.sequence = to_int(sequence).value_or(0);
    return parting;
}

/// A rank that comes in the end finds the others gone, and is the only one that did not time out.
std::optional<Parting> latecomer_in(const Ranks& ranks, const Call& usual) {
    Parting parting{.usual = usual};
    for (const auto& [rank, record] : ranks.records) {
        if (record.echo_line == 0) return std::nullopt;
        (record.has_timed_out ? parting.others : parting.ranks).push_back(rank);
    }
    return parting.ranks.size() == 1 && parting.others.size() > 1 ? std::optional(parting) : std::nullopt;
}

}  // namespace

std::optional<Parting> parting_in(const Dumps& dumps, bool has_stalled) {
    std::vector<Stall> stalls;
    for (const auto& [name, group] : dumps.groups) {
        if (auto parting = difference_in(dumps, group)) return parting;
        if (auto stall = stall_in(dumps, group, has_stalled)) stalls.push_back(std::move(*stall));
    }
    return absence_in(dumps, stalls);
}

std::optional<Parting> parting_by_size(const Dumps& dumps, Parting absence) {
    if (absence.kind != Parting::Kind::absent || absence.ranks.size() != 1 || dumps.groups.size() != 1)
        return std::nullopt;
    Parting parting = std::move(absence);
    parting.kind = Parting::Kind::different;
    const Track& track = dumps.groups.begin()->second.tracks.at(parting.others.front());
    const auto times = std::ranges::count_if(
        track.calls, [&](uint32_t place) { return dumps.calls[place].signature == parting.usual.signature; });
    if (parting.others.size() > 1 || times > 1) return parting;
    // A first call of its kind is odd only where the job has made another again and again.
    const bool has_habit = std::set(track.calls.begin(), track.calls.end()).size() < track.calls.size();
    if (!has_habit) return std::nullopt;
    std::swap(parting.ranks, parting.others);
    std::swap(parting.odd, parting.usual);
    return parting;
}

std::optional<Parting> parting_in(const Ranks& ranks) {
    constexpr size_t kEnoughToShowAGap = 3;
    if (ranks.records.empty()) return std::nullopt;
    Parting parting;
    bool are_all_known = true;
    const int size = std::max(ranks.size, ranks.records.rbegin()->first + 1);
    for (int rank = 0; rank < size; ++rank) {
        const auto found = ranks.records.find(rank);
        const bool is_known = found != ranks.records.end();
        const bool has_waited = is_known && (found->second.echo_line != 0 || gave_up(found->second));
        (has_waited ? parting.others : parting.ranks).push_back(rank);
        are_all_known = are_all_known &&
                        (has_waited || ranks.with_own_log.contains(rank) || (is_known && found->second.exit_status));
        if (has_waited && !parting.usual.frame) parting.usual = {found->second.wait.operation, found->second.frame};
    }
    if (parting.ranks.empty()) {
        auto difference = difference_in(ranks);
        return difference ? difference : latecomer_in(ranks, parting.usual);
    }
    parting.is_settled = parting.ranks.size() == 1;
    const bool shows_a_gap = parting.is_settled && parting.others.size() >= kEnoughToShowAGap;
    if (!ranks.has_timed_out || parting.others.empty() || (!are_all_known && !shows_a_gap)) return std::nullopt;
    return parting;
}

std::string ranges_of(const std::vector<int>& ranks) {
    constexpr size_t kMostRanges = 8;
    std::vector<std::string> ranges;
    for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
        if (ranges.size() == kMostRanges) return join(ranges, ", ") + ", ...";
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
        ranges.push_back(std::to_string(ranks[first]) + (last == first ? "" : "-" + std::to_string(ranks[last])));
    }
    return join(ranges, ", ");
}

}  // namespace cuwhy::job
