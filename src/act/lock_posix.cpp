#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "act/folders.h"

namespace cuwhy::act {

std::shared_ptr<void> lock_folder(const std::string& folder) {
    // It is left open across exec, so that an installer which outlives cuwhy still holds it.
    std::shared_ptr<int> held(new int(open(folder.c_str(), O_RDONLY | O_DIRECTORY)), [](const int* descriptor) {
        close(*descriptor);
        delete descriptor;
    });
    // Some network disks have no locks, and that is no reason to refuse.
    return flock(*held, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? nullptr : held;
}

}  // namespace cuwhy::act
