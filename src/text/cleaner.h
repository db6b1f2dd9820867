#pragma once

#include <functional>
#include <string>

namespace cuwhy::text {

/// It stands for whoever printed the lines that name no rank.
constexpr int kUnnamedRank = -1;
/// A larger number is taken for no rank.
constexpr int kMostRanks = 1 << 17;

int rank_of(std::string_view digits);

struct CleanLine {
    /// Valid UTF-8, with single spaces, and without colour codes, frames of boxes and prefixes.
    std::string_view text;
    /// Of the process that printed it, where a prefix said so.
    std::string_view rank;
    /// A prefix called it a warning, or less.
    bool is_warning = false;
};

/// Takes off what terminals, loggers, editors and forums put around a program's own words.
class Cleaner {
public:
    /// A line of JSON can hold many lines of text.
    void clean(std::string_view line, const std::function<void(const CleanLine&)>& visit);

private:
    void clean_plain(std::string_view line, const std::function<void(const CleanLine&)>& visit);

    std::string buffer_;
};

}  // namespace cuwhy::text
