#pragma once

#include "job/dumps.h"
#include "job/job.h"

namespace cuwhy::job {

/// Where the ranks of a job parted.
struct Parting {
    enum class Kind : uint8_t { absent, different };

    Kind kind = Kind::absent;
    /// The ranks at fault. Where `is_settled` is false, the fault is with some of them.
    std::vector<int> ranks;
    bool is_settled = true;
    bool is_proven = false;
    std::vector<int> others;
    /// What the others called. For `absent`, the odd call is the last that was made.
    Call usual;
    Call odd;
    /// The number of the collective in its group; 0 when it is not known.
    int64_t sequence = 0;
};

/// Nothing where the dumps agree, or were only taken at different moments.
std::optional<Parting> parting_in(const Dumps& dumps, bool has_stalled);
/// gloo aborts a rank that is sent more than it expects, before that rank can write its dump. `absence` is that of the
/// one rank with no dump. Whichever side broke the job's habit is at fault.
std::optional<Parting> parting_by_size(const Dumps& dumps, Parting absence);
/// From who waited, and for what. Nothing where no rank timed out, or the logs tell of too few.
std::optional<Parting> parting_in(const Ranks& ranks);

/// `0-2, 5`, cut short if it is long.
std::string ranges_of(const std::vector<int>& ranks);

}  // namespace cuwhy::job
