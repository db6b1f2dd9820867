#pragma once

#include "engine/engine.h"

namespace cuwhy::engine {

/// Reads what a command prints while it runs, and explains its failure.
class WatchedRun {
public:
    WatchedRun(std::vector<std::string> command, const Terms& terms, std::launch threads)
        : command_(std::move(command)), terms_(&terms), errors_(terms.catalog(), false, threads) {}

    void take_error(std::string_view bytes) { errors_.feed(bytes); }
    void take_output(std::string_view bytes);

    /// What the command has printed. Ask once it has ended.
    [[nodiscard]] const Facts& printed();
    /// The line in which it says that it goes on with the CPU; none if it also reports a GPU.
    [[nodiscard]] const Symptom* fall_back();

    /// With the machine that it ran on, if that is known. It has no findings when the output shows none.
    [[nodiscard]] Report explain(const std::optional<Facts>& machine);
    /// For a program that has ended well after `said`.
    [[nodiscard]] Report explain_fall_back(const Symptom& said, const std::optional<Facts>& machine);
    /// The GPUs were hidden on purpose, so only the program's own faults are news.
    [[nodiscard]] Report explain_on_cpu();

private:
    [[nodiscard]] Facts joined_with(const std::optional<Facts>& machine);
    [[nodiscard]] Report report_on(Facts facts) const;

    std::vector<std::string> command_;
    const Terms* terms_;
    text::TextReader errors_;
    /// Standard output can be a flood of data, so only its start and its end are kept.
    std::string output_;
    std::optional<Facts> printed_;
};

}  // namespace cuwhy::engine
