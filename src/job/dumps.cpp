#include "job/dumps.h"

#include <array>

#include "base/text.h"
#include "text/cleaner.h"
#include "text/traceback.h"

namespace cuwhy::job {
namespace {

using DumpValue = PlainValues::Value;

// A pickle can name one long list again and again, so each is read only so far.
constexpr size_t kMostShapes = 4;
constexpr size_t kMostDimensions = 8;
constexpr size_t kMostFrames = 64;
constexpr size_t kLongestName = 300;
constexpr size_t kMostCalls = 100'000;
constexpr size_t kMostGroups = 256;
constexpr int64_t kLargestSequence = int64_t{1} << 48U;
constexpr std::string_view kWholeJob = "0";

std::span<const DumpValue> first_items(const PlainValues& values, DumpValue list, size_t most) {
    const auto all = values.items(list);
    return all.first(std::min(all.size(), most));
}

std::string_view name_in(const PlainValues& values, DumpValue value) {
    return values.text(value).substr(0, kLongestName);
}

std::string signature_of(const PlainValues& values, DumpValue entry) {
    // Gathers, scatters and exchanges of all with all may differ in size by design.
    constexpr std::array kOfOneSize{"all_reduce",          "broadcast",        "reduce",
                                    "allreduce_coalesced", "_all_gather_base", "_reduce_scatter_base"};
    std::string operation(after(name_in(values, values.member(entry, "profiling_name")), ":"));
    if (operation == "coalesced") return "";
    if (!includes(kOfOneSize, operation)) return operation;
    std::vector<std::string> parts;
    for (const auto shape : first_items(values, values.member(entry, "input_sizes"), kMostShapes)) {
        // Only the number of elements must agree.
        uint64_t elements = 1;
        for (const auto size : first_items(values, shape, kMostDimensions))
            elements *= static_cast<uint64_t>(PlainValues::number(size));
        parts.push_back(std::to_string(elements));
    }
    for (const auto type : first_items(values, values.member(entry, "input_dtypes"), 1))
        parts.emplace_back(name_in(values, type));
    return operation + "(" + join(parts, " ") + ")";
}

/// The innermost frame comes first.
std::optional<Frame> own_frame_of(const PlainValues& values, DumpValue entry) {
    for (const auto frame : first_items(values, values.member(entry, "frames"), kMostFrames)) {
        const auto file = name_in(values, values.member(frame, "filename"));
        if (!file.ends_with(".py") || contains(file, "-packages/") || text::is_library(file)) continue;
        return Frame{std::string(file), static_cast<int>(PlainValues::number(values.member(frame, "line")))};
    }
    return std::nullopt;
}

uint32_t place_of(Call call, Dumps& dumps) {
    const Frame frame = call.frame.value_or(Frame{});
    auto key = call.signature + "\n" + frame.file + "\n" + std::to_string(frame.line);
    if (const auto known = dumps.call_places.find(key); known != dumps.call_places.end()) return known->second;
    if (dumps.calls.size() == kMostCalls) return 0;
    dumps.calls.push_back(std::move(call));
    return dumps.call_places[std::move(key)] = static_cast<uint32_t>(dumps.calls.size() - 1);
}

void add_entry(const PlainValues& values, DumpValue entry, Track& track, Dumps& dumps) {
    const auto numbered = values.member(entry, "collective_seq_id");
    const int64_t sequence =
        PlainValues::number(numbered.kind == PlainValues::Kind::number ? numbered : values.member(entry, "seq_id"));
    if (sequence < 1 || sequence > kLargestSequence) return;
    // The parts of a coalesced call share their number. After a gap, only what follows can be lined up.
    if (sequence == track.last()) return;
    if (sequence != track.last() + 1) track = {.first = sequence};
    track.calls.push_back(place_of({signature_of(values, entry), own_frame_of(values, entry)}, dumps));
    // gloo calls a collective completed that timed out, and in some releases one scheduled that ended.
    if (values.text(values.member(entry, "profiling_name")).starts_with("gloo:")) return;
    track.is_pending = values.text(values.member(entry, "state")) != "completed";
    if (!track.is_pending) track.completed = sequence;
}

void add_members(const PlainValues& values, Dumps& dumps) {
    constexpr size_t kLongestList = 1U << 20U;
    const auto configured = first_items(values, values.member(values.root, "pg_config"), 2 * kMostGroups);
    for (size_t at = 0; at + 1 < configured.size(); at += 2) {
        // With gloo, some releases give the whole job's group no name here.
        const auto name = name_in(values, configured[at]);
        const auto group = dumps.groups.find(name.empty() && configured.size() == 2 ? kWholeJob : name);
        if (group == dumps.groups.end() || !group->second.members.empty()) continue;
        const auto listed = values.text(values.member(configured[at + 1], "ranks")).substr(0, kLongestList);
        for (const auto rank : words(listed, "[], ")) group->second.members.insert(text::rank_of(rank));
        group->second.members.erase(text::kUnnamedRank);
    }
}

}  // namespace

bool is_dump(const PlainValues& values) {
    const auto has = [&](std::string_view key) {
        return values.member(values.root, key).kind != PlainValues::Kind::nothing;
    };
    return has("version") && (has("entries") || has("pg_config"));
}

void Dumps::add(const PlainValues& values, int rank, const std::string& path) {
    const auto entries = values.items(values.member(values.root, "entries"));
    File& file = files[rank] = {.path = path};
    file.is_whole = entries.empty() || PlainValues::number(values.member(entries.front(), "record_id")) == 0;
    std::map<std::string_view, Track> tracks;
    for (const auto entry : entries) {
        const bool is_between_two = PlainValues::number(values.member(entry, "is_p2p")) != 0;
        file.waits_for_a_peer = is_between_two && values.text(values.member(entry, "state")) != "completed";
        const auto group = first_items(values, values.member(entry, "process_group"), 1);
        if (is_between_two || group.empty()) continue;
        const auto name = name_in(values, group.front());
        if (tracks.size() < kMostGroups || tracks.contains(name)) add_entry(values, entry, tracks[name], *this);
    }
    for (auto& [name, track] : tracks) {
        track.calls.shrink_to_fit();
        groups[std::string(name)].tracks[rank] = std::move(track);
    }
    add_members(values, *this);
}

}  // namespace cuwhy::job
