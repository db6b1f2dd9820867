#include "store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace cuwhy::preload {
namespace {

MarkPath store_path;
[[gnu::tls_model("initial-exec")]] thread_local bool has_turn = false;

/// The program may clear its variables later.
[[gnu::constructor]] void find_store() {
    if (const char* folder = std::getenv("CUWHY_CPU_STORE"))
        std::snprintf(store_path.data(), store_path.size(), "%s", folder);
}

bool is_of_the_system(std::string_view name) {
    return (name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) || name.starts_with("/proc/") ||
           name.starts_with("/sys/");
}

MarkPath mark_of(dev_t device, ino_t inode, const char* kind) {
    MarkPath path;
    std::snprintf(path.data(), path.size(), "%.450s/%llu-%llu.%s", store_path.data(),
                  static_cast<unsigned long long>(device), static_cast<unsigned long long>(inode), kind);
    return path;
}

bool exists(const MarkPath& path) {
    struct stat status{};
    return raw_stat({AT_FDCWD, path.data()}, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

void write_mark(const MarkPath& mark, std::string_view text) {
    const int file = raw_open({AT_FDCWD, mark.data()}, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    static_cast<void>(write(file, text.data(), text.size()) < 0);
    close(file);
}

/// What is done behind the program's back must not show in errno.
class Quiet {
public:
    Quiet() = default;
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;
    ~Quiet() { errno = saved_; }

private:
    int saved_ = errno;
};

}  // namespace

int raw_open(PathAt place, int flags, mode_t mode) {
    return static_cast<int>(syscall(SYS_openat, place.folder, place.name, flags, mode));
}

int raw_stat(PathAt place, struct stat* status, int flags) {
    return static_cast<int>(syscall(SYS_newfstatat, place.folder, place.name, status, flags));
}

int raw_unlink(PathAt place, int flags) {
    return static_cast<int>(syscall(SYS_unlinkat, place.folder, place.name, flags));
}

Entry::Entry(PathAt place, bool follow) : place_(place) {
    if (store_path.front() == '\0' || place.name == nullptr || *place.name == '\0' || is_of_the_system(place.name))
        return;
    const Quiet quiet;
    look(place, AT_SYMLINK_NOFOLLOW);
    if (!follow || !S_ISLNK(status_.st_mode) || is(State::gone)) return;
    const MarkPath link = copy_;
    look(is(State::copied) ? PathAt{AT_FDCWD, link.data()} : place, 0);
}

void Entry::look(PathAt place, int flags) {
    // A link that the program has replaced leads elsewhere than the real one.
    const bool is_diverted = place.name != place_.name;
    if (raw_stat(place, &status_, flags) != 0) {
        state_ = is_diverted ? State::copied : State::vacant;
        return;
    }
    device_ = status_.st_dev;
    inode_ = status_.st_ino;
    const bool holds_data = S_ISREG(status_.st_mode) || S_ISDIR(status_.st_mode) || S_ISLNK(status_.st_mode);
    const MarkPath copy = mark("copy");
    if (!holds_data || exists(mark("new"))) {
        state_ = State::free;
    } else if (exists(mark("gone"))) {
        state_ = State::gone;
    } else if (raw_stat({AT_FDCWD, copy.data()}, &status_, AT_SYMLINK_NOFOLLOW) == 0) {
        state_ = State::copied;
        copy_ = copy;
        return;
    } else {
        state_ = State::original;
    }
    if (is_diverted) place_ = {AT_FDCWD, copy_.data()};
}

MarkPath Entry::mark(const char* kind) const { return mark_of(device_, inode_, kind); }

PathAt Entry::content() const { return is(State::copied) ? PathAt{AT_FDCWD, copy_.data()} : place_; }

void Entry::begin_copy(PathAt place, bool follow) {
    const Quiet quiet;
    write_mark(mark("name"), path_of(place, follow).data());
    copy_ = mark("copy");
    state_ = State::copied;
}

void Entry::mark_gone() const {
    const Quiet quiet;
    write_mark(mark("gone"), "");
    raw_unlink({AT_FDCWD, mark("copy").data()});
}

void Entry::revive() const {
    const Quiet quiet;
    raw_unlink({AT_FDCWD, mark("gone").data()});
}

void Entry::forget() const {
    const Quiet quiet;
    if (inode_ != 0 && (is_folder() || status_.st_nlink == 1)) raw_unlink({AT_FDCWD, mark("new").data()});
}

Path path_of(PathAt place, bool follow) {
    const Quiet quiet;
    const int file = raw_open(place, O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
    std::array<char, 32> link{};
    std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", file);
    Path path{};
    syscall(SYS_readlinkat, AT_FDCWD, link.data(), path.data(), path.size() - 1);
    close(file);
    return path;
}

void mark_new(PathAt place, bool follow) {
    const Quiet quiet;
    struct stat status{};
    if (store_path.front() != '\0' && raw_stat(place, &status, follow ? 0 : AT_SYMLINK_NOFOLLOW) == 0)
        write_mark(mark_of(status.st_dev, status.st_ino, "new"), path_of(place, follow).data());
}

Turn::Turn() {
    if (has_turn) return;
    const Quiet quiet;
    lock_ = raw_open({AT_FDCWD, store_path.data()}, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    has_turn = lock_ >= 0;
    while (flock(lock_, LOCK_EX) != 0 && errno == EINTR) {
    }
}

Turn::~Turn() {
    if (lock_ < 0) return;
    const Quiet quiet;
    // A fork meanwhile would keep it open.
    flock(lock_, LOCK_UN);
    close(lock_);
    has_turn = false;
}

}  // namespace cuwhy::preload
