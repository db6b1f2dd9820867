#pragma once

#include <fcntl.h>

#include <cerrno>

#include "store.h"

/// The changes that a program can ask for, as it must see them. Each answers as the system's call would.
namespace cuwhy::preload {

using State = Entry::State;

int fail(int error);

/// Gives an original, or a removed file, the copy that an open with these flags must get.
int prepare_copy(Entry& entry, PathAt place, int flags);

/// `call` opens a place, and answers `failure` when it cannot.
template <class Result, class Call>
Result open_guarded(PathAt place, int flags, Result failure, Call call) {
    const bool is_exclusive = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
    const bool follow = (flags & O_NOFOLLOW) == 0 && !is_exclusive;
    const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0;
    const auto needs_nothing = [&](const Entry& entry) {
        if (entry.is(State::vacant)) return (flags & O_CREAT) == 0;
        if (entry.is(State::original)) return !writes || is_exclusive || !S_ISREG(entry.status().st_mode);
        return !entry.is(State::gone);
    };
    if (const Entry entry(place, follow); needs_nothing(entry)) return call(entry.content());

    const Turn turn;
    Entry entry(place, follow);
    if (!needs_nothing(entry) && !entry.is(State::vacant) && prepare_copy(entry, place, flags) != 0) return failure;
    const Result result = call(entry.content());
    if (result != failure && entry.is(State::vacant)) mark_new(place, true);
    if (result != failure && entry.is(State::copied)) entry.revive();
    return result;
}

int remove_guarded(PathAt place, bool as_folder);
int mkdir_guarded(PathAt place, mode_t mode);
int symlink_guarded(const char* target, PathAt place);
int link_guarded(PathAt from, PathAt to, int flags);
int rename_guarded(PathAt from, PathAt to, unsigned flags);

}  // namespace cuwhy::preload
