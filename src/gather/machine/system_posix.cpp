#include <fcntl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <array>

#include "base/text.h"
#include "gather/machine/system.h"

namespace cuwhy::gather {

System own_system() {
    System system;
    utsname names{};
    if (uname(&names) == 0) {
        const std::string machine = &names.machine[0];
        system.arch = {machine == "arm64" ? "aarch64" : machine, "uname"};
        system.os = {std::string_view(&names.sysname[0]) == "Darwin" ? Os::macos : Os::gnu_linux, "uname"};
    }
    // No limit at all reads as the largest number.
    constexpr rlim_t kAmple = rlim_t{1} << 44U;
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < kAmple)
        system.address_limit = static_cast<int>(limit.rlim_cur >> 20U);
#ifdef _CS_GNU_LIBC_VERSION
    std::array<char, 64> libc{};
    confstr(_CS_GNU_LIBC_VERSION, libc.data(), libc.size());
    system.glibc = Fact<Version>::if_known(Version::parse_leading(after(libc.data(), " ")), "confstr");
#endif
    return system;
}

void make_room_for_threads() {
    // Once threads share the table of open files, Linux takes milliseconds to enlarge it.
    constexpr int kManyFiles = 255;
    if (const int high = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, kManyFiles); high >= 0) close(high);
#ifdef __GLIBC__
    // Otherwise a thread's heap grows page by page, and each step stops the others.
    constexpr int kHeapStep = 2 << 20;
    mallopt(M_TOP_PAD, kHeapStep);
    mallopt(M_MMAP_THRESHOLD, kHeapStep);
#endif
}

int calling_process() { return getppid(); }

Fact<PciBus> list_windows_devices() { return {}; }

}  // namespace cuwhy::gather
