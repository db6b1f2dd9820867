#pragma once

#include "base/child.h"
#include "terminal/terminal.h"

namespace cuwhy {

/// Shown on standard error when that is a terminal, and only once the work has proved to be long.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    [[nodiscard]] bool is_visible() const { return width_.has_value(); }
    void update(double done, const std::string& label);

private:
    std::optional<size_t> width_ = terminal_width(Stream::error);
    Clock::time_point next_ = Clock::now() + std::chrono::milliseconds(300);
    bool drawn_ = false;
};

}  // namespace cuwhy
