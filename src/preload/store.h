#pragma once

#include <sys/stat.h>

#include <array>
#include <climits>

/// The library that `run --cpu` preloads, so that the program changes no file that was there before it.
///
/// Such a file is never written, moved or removed. The store has marks for it, named by its device and inode:
/// `.copy` is what the program now sees in its place, `.name` has its path, and `.gone` says that it was removed. A new
/// file is made where the program asks, and gets a `.new` mark with its path, by which cuwhy collects it afterwards.
///
/// It runs inside any program, perhaps in a signal handler, so it allocates nothing and calls the kernel directly.
namespace cuwhy::preload {

using Path = std::array<char, PATH_MAX>;
/// A thread may have little stack. cuwhy preloads nothing where the store's path is too long for this.
using MarkPath = std::array<char, 512>;

/// As the *at calls name a file.
struct PathAt {
    int folder;
    const char* name;
};

/// What the program finds at a place.
class Entry {
public:
    enum class State : char {
        vacant,
        /// The program has made it; or it is a device, a pipe or the like.
        free,
        original,
        copied,
        gone
    };

    Entry(PathAt place, bool follow);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() = default;

    [[nodiscard]] bool is(State state) const { return state_ == state; }
    [[nodiscard]] bool is_visible() const { return !is(State::vacant) && !is(State::gone); }
    /// Of the copy, where there is one.
    [[nodiscard]] const struct stat& status() const { return status_; }
    [[nodiscard]] bool is_folder() const { return S_ISDIR(status_.st_mode); }
    /// Where its content is.
    [[nodiscard]] PathAt content() const;

    /// Makes the place of its copy the one that `content` names.
    void begin_copy(PathAt place, bool follow);
    void mark_gone() const;
    void revive() const;
    /// Before its inode can be given to another file.
    void forget() const;

private:
    void look(PathAt place, int flags);
    [[nodiscard]] MarkPath mark(const char* kind) const;

    PathAt place_;
    State state_ = State::free;
    struct stat status_{};
    dev_t device_ = 0;
    ino_t inode_ = 0;
    MarkPath copy_{};
};

void mark_new(PathAt place, bool follow);

/// With the links of its folders followed. Empty when that cannot be told.
Path path_of(PathAt place, bool follow);

/// Makes the program's processes and threads take turns, so that none sees a new file before it is marked.
class Turn {
public:
    Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

private:
    int lock_ = -1;
};

// The kernel's own calls, which no hook sees.
int raw_open(PathAt place, int flags, mode_t mode = 0);
int raw_stat(PathAt place, struct stat* status, int flags);
int raw_unlink(PathAt place, int flags = 0);

}  // namespace cuwhy::preload
