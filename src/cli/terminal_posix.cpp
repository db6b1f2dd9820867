#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.h"
#include "base/posix.h"
#include "base/text.h"
#include "cli/terminal.h"

namespace cuwhy::cli {
namespace {

int descriptor_of(Stream stream) { return stream == Stream::out ? STDOUT_FILENO : STDERR_FILENO; }

[[noreturn]] void fail(const std::string& place, int error) {
    throw InputError(
        msg("cannot write to {place}: {why}", {{"place", place}, {"why", std::generic_category().message(error)}}));
}

}  // namespace

std::optional<size_t> terminal_width(Stream stream) {
    if (isatty(descriptor_of(stream)) == 0) return std::nullopt;
    winsize size{};
    return ioctl(descriptor_of(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void print(Stream stream, std::string_view text) {
    if (!write_all(descriptor_of(stream), text) && stream == Stream::out) fail(render(msg("standard output")), errno);
}

void read_input(const std::string& path, const std::function<void(std::string_view)>& take) {
    const auto refuse = [&] {
        return InputError(
            msg("cannot read {path}: {why}", {{"path", path}, {"why", std::generic_category().message(errno)}}));
    };
    const int descriptor = path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) throw refuse();
    if (isatty(descriptor) != 0) print(Stream::error, render(msg("Paste, then Ctrl-D on an empty line.")) + "\n");
    std::string block(256U << 10U, '\0');
    for (auto count = read(descriptor, block.data(), block.size()); count != 0;
         count = read(descriptor, block.data(), block.size())) {
        if (count < 0 && errno != EINTR) throw refuse();
        if (count > 0) take({block.data(), static_cast<size_t>(count)});
    }
}

bool can_ask() { return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0; }

bool agrees_to(const std::string& question) {
    print(Stream::error, question + " [y/N] ");
    std::array<char, 256> answer{};
    const auto count = read(STDIN_FILENO, answer.data(), answer.size());
    const auto word = lower(trim({answer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))}));
    return word == "y" || word == "yes";
}

void write_file(const std::string& path, std::string_view text) {
    // A device, a pipe or a link is written through, never replaced.
    struct stat status{};
    const bool exists = lstat(path.c_str(), &status) == 0;
    const bool in_place = exists && !S_ISREG(status.st_mode);
    const std::string target = in_place ? path : path + "." + std::to_string(getpid()) + ".part";
    const int descriptor = open(target.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (in_place ? O_TRUNC : O_EXCL),
                                exists ? status.st_mode & 0777U : 0666U);
    if (descriptor < 0) fail(path, errno);
    int error = write_all(descriptor, text) ? 0 : errno;
    if (close(descriptor) != 0 && error == 0) error = errno;
    if (error == 0 && !in_place && std::rename(target.c_str(), path.c_str()) != 0) error = errno;
    if (error == 0) return;
    if (!in_place) unlink(target.c_str());
    fail(path, error);
}

void keep_window_open() {}

}  // namespace cuwhy::cli
