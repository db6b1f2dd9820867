#include "terminal/progress_bar.h"

#include "base/path.h"
#include "base/unicode.h"

namespace cuwhy {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

}  // namespace

ProgressBar::~ProgressBar() {
    if (drawn_) print(Stream::error, kClearLine);
}

void ProgressBar::update(double done, const std::string& label) {
    constexpr size_t kCells = 20;
    if (!width_ || Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(100);
    const auto filled = static_cast<size_t>(done * kCells);
    auto line = "[" + std::string(filled, '#') + std::string(kCells - filled, ' ') + "] " +
                std::to_string(static_cast<int>(done * 100)) + "% ";
    const auto name = printable(path::filename(label));
    if (line.size() + display_width(name) < *width_) line += name;
    print(Stream::error, std::string(kClearLine) + line);
    drawn_ = true;
}

}  // namespace cuwhy
