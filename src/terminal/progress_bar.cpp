#include "base/child.h"
#include "base/path.h"
#include "base/unicode.h"
#include "terminal/terminal.h"

namespace cuwhy {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

struct Wiper {
    ~Wiper() { print(Stream::error, kClearLine); }
};

}  // namespace

std::function<void(double, const std::string&)> progress_bar() {
    const auto width = terminal_width(Stream::error);
    if (!width) return nullptr;
    return [width, next = Clock::now() + std::chrono::milliseconds(300), wiper = std::shared_ptr<Wiper>()](
               double done, const std::string& file) mutable {
        constexpr size_t kCells = 20;
        if (Clock::now() < next) return;
        next = Clock::now() + std::chrono::milliseconds(100);
        const auto filled = static_cast<size_t>(done * kCells);
        auto line = "[" + std::string(filled, '#') + std::string(kCells - filled, ' ') + "] " +
                    std::to_string(static_cast<int>(done * 100)) + "% ";
        const auto name = printable(path::filename(file));
        if (line.size() + display_width(name) < *width) line += name;
        print(Stream::error, std::string(kClearLine) + line);
        if (!wiper) wiper = std::make_shared<Wiper>();
    };
}

}  // namespace cuwhy
