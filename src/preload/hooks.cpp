// Takes the place of the C library's functions that name a file.
#include <dirent.h>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "changes.h"

// The headers declare these names in ways that differ between releases, so each hook has its own name in C++.
#define HOOK(Result, name, ...)                                                               \
    extern "C" [[gnu::visibility("default")]] Result hook_##name(__VA_ARGS__) __asm__(#name); \
    Result hook_##name(__VA_ARGS__)
/// The same function under another name, as the large-file forms are on a 64-bit system.
#define ALSO(name, other) \
    extern "C" [[gnu::visibility("default"), gnu::alias(#name)]] decltype(hook_##name) hook_##other __asm__(#other)
/// The function that the hook stands in for.
#define NEXT(name) next<hook_##name>(#name)

namespace cuwhy::preload {
namespace {

template <auto kHook>
auto next(const char* name) {
    static void* const found = dlsym(RTLD_NEXT, name);
    return reinterpret_cast<decltype(kHook)>(found);  // NOLINT(*-reinterpret-cast): dlsym has no other way
}

PathAt here(const char* name) { return {AT_FDCWD, name}; }
bool follows(int flags) { return (flags & AT_SYMLINK_NOFOLLOW) == 0; }

template <class Call>
auto read_guarded(PathAt place, bool follow, Call call) {
    const Entry entry(place, follow);
    return entry.is(State::gone) ? fail(ENOENT) : call(entry.content());
}

/// An original keeps its mode, owner, times and attributes.
template <class Call>
int alter_guarded(PathAt place, bool follow, Call call) {
    const Entry entry(place, follow);
    if (entry.is(State::gone)) return fail(ENOENT);
    return entry.is(State::original) ? 0 : call(entry.content());
}

int flags_of(const char* mode) {
    const int access = std::strchr(mode, '+') != nullptr ? O_RDWR : O_WRONLY;
    if (*mode == 'r') return access == O_RDWR ? O_RDWR : O_RDONLY;
    return access | O_CREAT | (*mode == 'w' ? O_TRUNC : 0) | (std::strchr(mode, 'x') != nullptr ? O_EXCL : 0);
}

bool has_mode(int flags) {
    return (flags & O_CREAT) != 0 || ((flags & O_DIRECTORY) != 0 && (flags & O_ACCMODE) != O_RDONLY);
}

}  // namespace

// Opening.

HOOK(int, openat, int folder, const char* name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return open_guarded({folder, name}, flags, -1,
                        [&](PathAt at) { return NEXT(openat)(at.folder, at.name, flags, mode); });
}
HOOK(int, open, const char* name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return hook_openat(AT_FDCWD, name, flags, mode);
}
HOOK(int, creat, const char* name, mode_t mode) { return hook_open(name, O_WRONLY | O_CREAT | O_TRUNC, mode); }
HOOK(FILE*, fopen, const char* name, const char* mode) {
    return open_guarded<FILE*>(here(name), flags_of(mode), nullptr,
                               [&](PathAt at) { return NEXT(fopen)(at.name, mode); });
}
HOOK(FILE*, freopen, const char* name, const char* mode, FILE* stream) {
    return open_guarded<FILE*>(here(name), flags_of(mode), nullptr,
                               [&](PathAt at) { return NEXT(freopen)(at.name, mode, stream); });
}
HOOK(int, truncate, const char* name, off_t size) {
    return open_guarded(here(name), O_WRONLY, -1, [&](PathAt at) { return NEXT(truncate)(at.name, size); });
}
HOOK(int, mkostemps, char* pattern, int suffix, int flags) {
    const int file = NEXT(mkostemps)(pattern, suffix, flags);
    if (file >= 0) mark_new(here(pattern), false);
    return file;
}
HOOK(int, mkostemp, char* pattern, int flags) { return hook_mkostemps(pattern, 0, flags); }
HOOK(int, mkstemps, char* pattern, int suffix) { return hook_mkostemps(pattern, suffix, 0); }
HOOK(int, mkstemp, char* pattern) { return hook_mkostemps(pattern, 0, 0); }
HOOK(char*, mkdtemp, char* pattern) {
    char* made = NEXT(mkdtemp)(pattern);
    if (made != nullptr) mark_new(here(made), false);
    return made;
}
ALSO(open, open64);
ALSO(open, __open_2);
ALSO(open, __open64_2);
ALSO(openat, openat64);
ALSO(openat, __openat_2);
ALSO(openat, __openat64_2);
ALSO(creat, creat64);
ALSO(fopen, fopen64);
ALSO(freopen, freopen64);
ALSO(truncate, truncate64);
ALSO(mkostemps, mkostemps64);
ALSO(mkostemp, mkostemp64);
ALSO(mkstemps, mkstemps64);
ALSO(mkstemp, mkstemp64);

// Looking.

HOOK(int, fstatat, int folder, const char* name, struct stat* status, int flags) {
    return read_guarded({folder, name}, follows(flags), [&](PathAt at) { return raw_stat(at, status, flags); });
}
HOOK(int, stat, const char* name, struct stat* status) { return hook_fstatat(AT_FDCWD, name, status, 0); }
HOOK(int, lstat, const char* name, struct stat* status) {
    return hook_fstatat(AT_FDCWD, name, status, AT_SYMLINK_NOFOLLOW);
}
// What was built for a glibc before 2.33 calls these.
HOOK(int, __fxstatat, int /*version*/, int folder, const char* name, struct stat* status, int flags) {
    return hook_fstatat(folder, name, status, flags);
}
HOOK(int, __xstat, int /*version*/, const char* name, struct stat* status) { return hook_stat(name, status); }
HOOK(int, __lxstat, int /*version*/, const char* name, struct stat* status) { return hook_lstat(name, status); }
HOOK(int, statx, int folder, const char* name, int flags, unsigned mask, void* status) {
    if (NEXT(statx) == nullptr) return fail(ENOSYS);
    return read_guarded({folder, name}, follows(flags),
                        [&](PathAt at) { return NEXT(statx)(at.folder, at.name, flags, mask, status); });
}
HOOK(int, faccessat, int folder, const char* name, int mode, int flags) {
    return read_guarded({folder, name}, follows(flags),
                        [&](PathAt at) { return NEXT(faccessat)(at.folder, at.name, mode, flags); });
}
HOOK(int, access, const char* name, int mode) { return hook_faccessat(AT_FDCWD, name, mode, 0); }
HOOK(ssize_t, readlinkat, int folder, const char* name, char* text, size_t size) {
    return read_guarded({folder, name}, false,
                        [&](PathAt at) { return syscall(SYS_readlinkat, at.folder, at.name, text, size); });
}
HOOK(ssize_t, readlink, const char* name, char* text, size_t size) {
    return hook_readlinkat(AT_FDCWD, name, text, size);
}
HOOK(DIR*, opendir, const char* name) {
    return open_guarded<DIR*>(here(name), O_RDONLY, nullptr, [](PathAt at) { return NEXT(opendir)(at.name); });
}
HOOK(dirent*, readdir, DIR* folder) {
    for (;;) {
        dirent* item = NEXT(readdir)(folder);
        if (item == nullptr || !Entry({dirfd(folder), &item->d_name[0]}, false).is(State::gone)) return item;
    }
}
ALSO(fstatat, fstatat64);
ALSO(stat, stat64);
ALSO(lstat, lstat64);
ALSO(__fxstatat, __fxstatat64);
ALSO(__xstat, __xstat64);
ALSO(__lxstat, __lxstat64);
ALSO(readdir, readdir64);

// Removing, making and moving.

HOOK(int, unlinkat, int folder, const char* name, int flags) {
    return remove_guarded({folder, name}, (flags & AT_REMOVEDIR) != 0);
}
HOOK(int, unlink, const char* name) { return remove_guarded(here(name), false); }
HOOK(int, rmdir, const char* name) { return remove_guarded(here(name), true); }
HOOK(int, remove, const char* name) { return remove_guarded(here(name), Entry(here(name), false).is_folder()); }
HOOK(int, mkdirat, int folder, const char* name, mode_t mode) { return mkdir_guarded({folder, name}, mode); }
HOOK(int, mkdir, const char* name, mode_t mode) { return mkdir_guarded(here(name), mode); }
HOOK(int, symlinkat, const char* target, int folder, const char* name) {
    return symlink_guarded(target, {folder, name});
}
HOOK(int, symlink, const char* target, const char* name) { return symlink_guarded(target, here(name)); }
HOOK(int, linkat, int folder, const char* name, int new_folder, const char* new_name, int flags) {
    return link_guarded({folder, name}, {new_folder, new_name}, flags);
}
HOOK(int, link, const char* name, const char* new_name) { return link_guarded(here(name), here(new_name), 0); }
HOOK(int, renameat2, int folder, const char* name, int new_folder, const char* new_name, unsigned flags) {
    return rename_guarded({folder, name}, {new_folder, new_name}, flags);
}
HOOK(int, renameat, int folder, const char* name, int new_folder, const char* new_name) {
    return rename_guarded({folder, name}, {new_folder, new_name}, 0);
}
HOOK(int, rename, const char* name, const char* new_name) { return rename_guarded(here(name), here(new_name), 0); }

// Altering.

HOOK(int, fchmodat, int folder, const char* name, mode_t mode, int flags) {
    return alter_guarded({folder, name}, follows(flags),
                         [&](PathAt at) { return NEXT(fchmodat)(at.folder, at.name, mode, flags); });
}
HOOK(int, chmod, const char* name, mode_t mode) { return hook_fchmodat(AT_FDCWD, name, mode, 0); }
HOOK(int, fchownat, int folder, const char* name, uid_t user, gid_t group, int flags) {
    return alter_guarded({folder, name}, follows(flags),
                         [&](PathAt at) { return NEXT(fchownat)(at.folder, at.name, user, group, flags); });
}
HOOK(int, chown, const char* name, uid_t user, gid_t group) { return hook_fchownat(AT_FDCWD, name, user, group, 0); }
HOOK(int, utimensat, int folder, const char* name, const void* times, int flags) {
    return alter_guarded({folder, name}, follows(flags),
                         [&](PathAt at) { return NEXT(utimensat)(at.folder, at.name, times, flags); });
}
HOOK(int, utimes, const char* name, const void* times) {
    return alter_guarded(here(name), true, [&](PathAt at) { return NEXT(utimes)(at.name, times); });
}
HOOK(int, utime, const char* name, const void* times) {
    return alter_guarded(here(name), true, [&](PathAt at) { return NEXT(utime)(at.name, times); });
}
HOOK(int, setxattr, const char* name, const char* key, const void* value, size_t size, int flags) {
    return alter_guarded(here(name), true, [&](PathAt at) { return NEXT(setxattr)(at.name, key, value, size, flags); });
}

}  // namespace cuwhy::preload
