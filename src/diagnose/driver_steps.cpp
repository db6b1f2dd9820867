#include "diagnose/driver_steps.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::diagnose {
namespace {

/// Ubuntu's signed modules lie in kernel/nvidia-580srv-open, and come as linux-modules-nvidia-580-server-open-KERNEL.
std::string prebuilt_modules(const KernelState& kernel) {
    std::string name;
    for (const auto& file : kernel.module_files.value_or()) {
        const auto folder = path::filename(path::parent(file.path));
        if (contains(file.path, "/kernel/nvidia-") && !leading_number(after(folder, "nvidia-")).empty())
            name = replace_all(folder, "srv", "-server");
    }
    return name;
}

/// On Debian, Ubuntu or Proxmox.
std::string headers_of(const std::string& kernel) {
    if (!kernel.ends_with("-pve")) return kernel.empty() ? "" : "linux-headers-" + kernel;
    return (Version::parse_leading(kernel) < Version{6, 5} ? "pve-headers-" : "proxmox-headers-") + kernel;
}

/// The running kernel's, and Debian's package that brings those of its successors.
std::vector<std::string> all_headers_of(const std::string& kernel, const System& system) {
    if (kernel.empty()) return {system.arch.is("aarch64") ? "linux-headers-arm64" : "linux-headers-amd64"};
    std::vector headers{headers_of(kernel)};
    const auto flavour = kernel.substr(std::min(kernel.size(), kernel.find_first_not_of("0123456789.-+deb")));
    if (includes(std::array{"amd64", "cloud-amd64", "rt-amd64", "arm64", "cloud-arm64", "rt-arm64", "arm64-16k"},
                 flavour))
        headers.push_back("linux-headers-" + flavour);
    return headers;
}

}  // namespace

Values driver_step_values(const System& system, const KernelState& kernel, const DriverWanted& wanted) {
    auto like = system.related_distributions;
    like.push_back(system.distribution.value_or());
    return {{"distribution", system.distribution.value_or()},
            {"like", like},
            {"release", to_int(before(system.release, "."))},
            {"is_an_image", system.is_an_image},
            {"running", kernel.release},
            {"kernel_is_named", std::ranges::any_of(kernel.release, is_letter)},
            {"headers", headers_of(kernel.release)},
            {"all_headers", all_headers_of(kernel.release, system)},
            {"prebuilt", prebuilt_modules(kernel)},
            {"secure_boot", kernel.secure_boot.is(true)},
            {"least", wanted.least},
            {"branch", wanted.branch},
            {"legacy_branch", wanted.needs_proprietary_module ? wanted.branch : std::nullopt},
            {"needs_open", wanted.needs_open_module},
            {"present", wanted.present},
            {"newest", wanted.newest},
            {"leaves_a_gpu_out", wanted.leaves_a_gpu_out},
            {"has_a_gpu", wanted.has_a_gpu},
            {"follows_install", wanted.follows_install},
            {"summary", wanted.summary}};
}

}  // namespace cuwhy::diagnose
