#pragma once

#include <map>
#include <set>

#include "job/plain_values.h"
#include "model/symptom.h"

namespace cuwhy::job {

/// A collective as one rank called it.
struct Call {
    /// What must be the same on every rank: `all_reduce([4] Float)`. Empty where ranks cannot be compared.
    std::string signature;
    std::optional<Frame> frame;
};

/// One rank's calls in one group.
struct Track {
    /// The number of the first call that the recorder still had.
    int64_t first = 1;
    /// Places in `Dumps::calls`.
    std::vector<uint32_t> calls;
    /// The last that is known to have ended, and so to have been joined by all.
    int64_t completed = 0;
    /// Its last call is known not to have ended.
    bool is_pending = false;

    [[nodiscard]] int64_t last() const { return first + static_cast<int64_t>(calls.size()) - 1; }
};

struct Group {
    std::set<int> members;
    std::map<int, Track> tracks;
};

/// The flight-recorder dumps of a job, at four bytes for each call.
struct Dumps {
    struct File {
        std::string path;
        /// The recorder has dropped no call.
        bool is_whole = true;
        /// Its last entry is a send or a receive that has not ended.
        bool waits_for_a_peer = false;
    };

    void add(const PlainValues& values, int rank, const std::string& path);

    std::map<int, File> files;
    std::map<std::string, Group, std::less<>> groups;
    /// Each different one, once. The first stands for a call that is not known.
    std::vector<Call> calls{1};
    std::map<std::string, uint32_t> call_places;
};

bool is_dump(const PlainValues& values);

}  // namespace cuwhy::job
