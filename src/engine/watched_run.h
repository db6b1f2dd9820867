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

    /// The command starts the program on another machine, or in a container.
    [[nodiscard]] bool runs_elsewhere() const;
    /// With the machine that it ran on, if that is known. It has no findings when the output shows none.
    [[nodiscard]] Report explain(const std::optional<Facts>& machine);
    /// The GPUs were hidden on purpose, so only the program's own faults are news.
    [[nodiscard]] Report explain_on_cpu();

private:
    [[nodiscard]] Facts printed();
    [[nodiscard]] Report report_on(Facts facts) const;

    std::vector<std::string> command_;
    const Terms* terms_;
    text::TextReader errors_;
    /// Standard output can be a flood of data, so only its end is kept, and is read only if need be.
    std::string end_of_output_;
};

}  // namespace cuwhy::engine
