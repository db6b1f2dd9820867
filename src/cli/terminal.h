#pragma once

#include <optional>
#include <string>

#include "base/child.h"

namespace cuwhy::cli {

enum class Stream : uint8_t { out, error };

/// Its width, if it is a terminal.
std::optional<size_t> terminal_width(Stream stream);

/// Throws InputError when it cannot all be written.
void print(Stream stream, std::string_view text);

/// Hands on a file, or standard input for "-", piece by piece. At a terminal it first says what to do.
void read_input(const std::string& path, const std::function<void(std::string_view)>& take);

/// Whether there is someone to ask.
bool can_ask();
/// Asks on standard error. Anything but a yes is a no.
bool agrees_to(const std::string& question);

/// The file is replaced whole, or not at all.
void write_file(const std::string& path, std::string_view text);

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

}  // namespace cuwhy::cli
