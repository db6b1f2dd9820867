#include "changes.h"

#include <dirent.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string_view>

namespace cuwhy::preload {
namespace {

constexpr unsigned kNoReplace = 1;
constexpr mode_t kPermissions = 07777;

/// Takes both descriptors.
int pour(int from, int to) {
    constexpr size_t kAtOnce = 1U << 30U;
    ssize_t count = from < 0 || to < 0 ? -1 : 1;
    while (count > 0) count = sendfile(to, from, nullptr, kAtOnce);
    const int error = errno;
    for (const int file : {from, to}) close(file);
    return count < 0 ? fail(error) : 0;
}

int open_folder(const Entry& entry) { return raw_open(entry.content(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

/// Calls `visit` for what the program sees in a folder, up to the first that does not answer 0.
template <class Visit>
int for_each_in(const Entry& entry, Visit visit) {
    const int folder = open_folder(entry);
    if (folder < 0) return -1;
    int result = 0;
    dirent64 item{};
    while (result == 0 && syscall(SYS_getdents64, folder, &item, sizeof item) > 0) {
        lseek(folder, item.d_off, SEEK_SET);
        const PathAt place{folder, &item.d_name[0]};
        const std::string_view name = place.name;
        if (name != "." && name != ".." && Entry(place, false).is_visible()) result = visit(place);
    }
    close(folder);
    return result;
}

int require_empty(const Entry& entry) {
    return for_each_in(entry, [](PathAt /*child*/) { return fail(ENOTEMPTY); });
}

/// To a place where the program sees nothing.
int duplicate(const Entry& source, PathAt to) {
    if (S_ISLNK(source.status().st_mode)) {
        Path target{};
        syscall(SYS_readlinkat, source.content().folder, source.content().name, target.data(), target.size() - 1);
        return symlink_guarded(target.data(), to);
    }
    if (!S_ISREG(source.status().st_mode)) return fail(EXDEV);
    constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    const int from = raw_open(source.content(), O_RDONLY | O_CLOEXEC);
    if (from < 0) return -1;
    return pour(from, open_guarded(to, kFlags, -1, [&](PathAt place) {
                    return raw_open(place, kFlags, source.status().st_mode & kPermissions);
                }));
}

/// After a rename, the marks of all that is in a folder have the wrong path.
int mark_again(PathAt place) {
    const Entry entry(place, false);
    if (!entry.is(State::free)) return 0;
    mark_new(place, false);
    if (entry.is_folder()) for_each_in(entry, mark_again);
    return 0;
}

int move_folder(const Entry& source, PathAt from, PathAt to) {
    const Path above = path_of(from, false);
    if (mkdir_guarded(to, source.status().st_mode & kPermissions) != 0) return -1;
    const std::string_view top = above.data();
    const Path below = path_of(to, false);
    if (const std::string_view inner = below.data();
        !top.empty() && inner.starts_with(top) && inner[top.size()] == '/') {
        remove_guarded(to, true);
        return fail(EINVAL);
    }
    const int folder = open_folder(Entry(to, false));
    const int result =
        for_each_in(source, [&](PathAt child) { return rename_guarded(child, {folder, child.name}, 0); });
    close(folder);
    return result;
}

}  // namespace

int fail(int error) {
    errno = error;
    return -1;
}

int prepare_copy(Entry& entry, PathAt place, int flags) {
    const mode_t mode = entry.status().st_mode;
    if (entry.is(State::gone)) {
        if ((flags & O_CREAT) == 0 || entry.is_folder()) return fail((flags & O_CREAT) == 0 ? ENOENT : EISDIR);
        entry.begin_copy(place, !S_ISLNK(mode));
        return 0;
    }
    const PathAt real = entry.content();
    if (syscall(SYS_faccessat, real.folder, real.name, W_OK) != 0) return -1;
    const bool is_emptied = (flags & O_TRUNC) != 0;
    const int from = is_emptied ? -1 : raw_open(real, O_RDONLY | O_CLOEXEC);
    entry.begin_copy(place, true);
    const int to = raw_open(entry.content(), O_WRONLY | O_CREAT | O_CLOEXEC, (mode & kPermissions) | S_IWUSR);
    if (to >= 0 && (is_emptied ? close(to) : pour(from, to)) == 0) return 0;
    const int error = errno;
    raw_unlink(entry.content());
    return fail(error);
}

int remove_guarded(PathAt place, bool as_folder) {
    const Turn turn;
    const Entry entry(place, false);
    if (!entry.is_visible()) return fail(ENOENT);
    if (entry.is(State::free)) {
        if (raw_unlink(place, as_folder ? AT_REMOVEDIR : 0) != 0) return -1;
        entry.forget();
        return 0;
    }
    if (entry.is_folder() != as_folder) return fail(as_folder ? ENOTDIR : EISDIR);
    if (as_folder && require_empty(entry) != 0) return -1;
    entry.mark_gone();
    return 0;
}

int mkdir_guarded(PathAt place, mode_t mode) {
    const Turn turn;
    const Entry entry(place, false);
    if (entry.is(State::gone) && entry.is_folder()) {
        entry.revive();
        return 0;
    }
    if (syscall(SYS_mkdirat, place.folder, place.name, mode) != 0) return -1;
    mark_new(place, false);
    return 0;
}

int symlink_guarded(const char* target, PathAt place) {
    const Turn turn;
    Entry entry(place, false);
    if (!entry.is(State::gone) || entry.is_folder()) {
        if (syscall(SYS_symlinkat, target, place.folder, place.name) != 0) return -1;
        mark_new(place, false);
        return 0;
    }
    // The copy lies in another folder, so a relative target would lead elsewhere.
    Path whole = path_of(place, false);
    char* name = std::strrchr(whole.data(), '/');
    name = *target == '/' || name == nullptr ? whole.data() : name + 1;
    std::snprintf(name, static_cast<size_t>(whole.data() + whole.size() - name), "%s", target);
    entry.begin_copy(place, false);
    if (syscall(SYS_symlinkat, whole.data(), AT_FDCWD, entry.content().name) != 0) return -1;
    entry.revive();
    return 0;
}

int link_guarded(PathAt from, PathAt to, int flags) {
    const Turn turn;
    const Entry source(from, (flags & AT_SYMLINK_FOLLOW) != 0);
    const Entry target(to, false);
    if (source.is(State::gone)) return fail(ENOENT);
    // A second name for an original would be a way to write it.
    if (source.is_visible() && (!source.is(State::free) || target.is(State::gone))) return duplicate(source, to);
    if (syscall(SYS_linkat, from.folder, from.name, to.folder, to.name, flags) != 0) return -1;
    mark_new(to, false);
    return 0;
}

int rename_guarded(PathAt from, PathAt to, unsigned flags) {
    const Turn turn;
    const Entry source(from, false);
    const Entry target(to, false);
    if (!source.is_visible()) return fail(ENOENT);
    if ((flags & ~kNoReplace) != 0) return fail(EINVAL);
    if (flags == kNoReplace && target.is_visible()) return fail(EEXIST);
    if (target.is_visible() && source.status().st_ino == target.status().st_ino &&
        source.status().st_dev == target.status().st_dev && source.status().st_ino != 0)
        return 0;
    if (source.is(State::free) && (target.is(State::vacant) || target.is(State::free))) {
        if (syscall(SYS_renameat, from.folder, from.name, to.folder, to.name) != 0) return -1;
        if (target.is(State::free)) target.forget();
        return mark_again(to);
    }
    if (target.is_visible() && remove_guarded(to, source.is_folder()) != 0) return -1;
    const int result = source.is_folder() ? move_folder(source, from, to) : duplicate(source, to);
    return result != 0 ? result : remove_guarded(from, source.is_folder());
}

}  // namespace cuwhy::preload
