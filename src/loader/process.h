#pragma once

#include <cstdint>

#include "loader/search.h"

/// Follows the loader through a plan, without running anything.
namespace cuwhy::loader {

/// One library that was asked for, and what came of it.
struct Load {
    enum class Result : uint8_t {
        loaded,
        missing,
        unknown,  // not found, but a place could not be read
        broken,   // the file that was found is no library
        unfit,    // it lacks a symbol or a version, or is too old
    };

    std::string name;
    Result result = Result::missing;
    Need need = Need::start;
    /// The path of the file that asked.
    std::string asker;
    /// The places that were tried, in order. When a file was found, it is in the last.
    std::vector<SearchedPath> trail;
    std::vector<std::string> lacks;
    /// Its own release, and the least that would do.
    std::optional<Version> release;
    std::optional<Version> least;

    [[nodiscard]] bool was_found() const { return result != Result::missing && result != Result::unknown; }
    [[nodiscard]] bool failed() const { return result != Result::loaded && result != Result::unknown; }
};

/// In the order of loading. Where the real loader would stop at a failure, this goes on, to find them all.
std::vector<Load> follow(const LoadPlan& plan, const LoaderSetup& setup, const Variables& variables, Files& files);

/// The program of a plan; one without a search path of its own where it cannot be read.
Object program_of(const LoadPlan& plan, Files& files);

}  // namespace cuwhy::loader
