#include "base/path.h"
#include "base/text.h"
#include "binary/module.h"
#include "files/code.h"
#include "gather/frameworks/common.h"
#include "gather/frameworks/torch_loads.h"

namespace cuwhy::gather {
namespace {

/// What `torch._C._cuda_getArchFlags()` returns: one whole string of targets, among the library's constants.
Fact<CodeSet> read_architecture_string(const Host& host, const std::string& path) {
    constexpr uint64_t kLongestList = 1024;
    return read_binary(host, path, [&](ByteSource& file) -> Fact<CodeSet> {
        const auto constants = binary::Module(file).constants();
        if (!constants) return Fact<CodeSet>::absent();
        CodeSet longest;
        Finder finder(file, *constants, "sm_");
        for (auto at = finder.next(0); at; at = finder.next(*at + 1)) {
            // The match may be anywhere in the list, which can start with PTX.
            const uint64_t reach = std::min(kLongestList, *at - constants->offset);
            const auto text = file.read_up_to({*at - reach, reach + kLongestList});
            const auto targets = parse_targets(Bytes(text).c_string(text.rfind('\0', reach) + 1));
            if (targets && targets->size() > longest.size()) longest = *targets;
        }
        return longest.empty() ? Fact<CodeSet>::absent() : Fact(longest, path);
    });
}

/// `-gencode;arch=compute_50,code=sm_50;...`
Fact<CodeSet> read_compiler_flags(const Host& host, const std::string& path) {
    const auto header = host.text_of(path);
    CodeSet targets;
    for (const auto flag : words(before(after(header, "NVCC_FLAGS_EXTRA"), "\n"), ";\" ")) {
        for (const auto name : words(after(flag, "code="), "[],")) {
            if (const auto target = Target::parse(name)) add_once(targets, *target);
        }
    }
    return targets.empty() ? Fact<CodeSet>::absent() : Fact(targets, path);
}

class TorchReader {
public:
    TorchReader(const Inventory& inventory, Inventory::Imported imported, std::vector<Unknown>& unread)
        : inventory_(&inventory), host_(inventory.host), imported_(std::move(imported)), unread_(&unread) {}

    Package read() {
        Package& torch = imported_.package;
        read_backend(torch);
        if (!torch.backend.is(Backend::cuda)) return torch;
        const auto needed = libraries_needed();
        torch.targets = read_targets();
        torch.cudnn = read_cudnn(torch);
        if (torch.installer != Installer::conda && imported_.record != nullptr &&
            least_cudnn(requirements_of(*host_, *imported_.record)))
            torch.with_libraries = "torch==" + torch.recorded_version;
        if (!inventory_->want_cuda_libraries) return torch;
        const auto cublas = std::ranges::find_if(
            needed, [](const auto& name) { return name.starts_with("libcublas.so") || name.starts_with("cublas64_"); });
        if (const auto path = cublas == needed.end() ? std::nullopt : locate_cublas(*cublas)) {
            torch.libraries.push_back({*path, files::read_runnable_code(*host_, *path)});
        }
        return torch;
    }

private:
    [[nodiscard]] std::string own(std::string_view name) const { return path::join(imported_.folder, name); }

    [[nodiscard]] std::string own_library(const std::string& stem) const {
        return own(host_->is_windows() ? "lib/" + stem + ".dll" : "lib/lib" + stem + ".so");
    }

    /// Its name has changed over the years, and some releases split it in three.
    [[nodiscard]] std::optional<std::string> kernel_library() const {
        for (const auto* stem : {"torch_cuda_cu", "torch_cuda", "caffe2_gpu"}) {
            if (!host_->kind(own_library(stem)).is_absent()) return own_library(stem);
        }
        return host_->exists(own_library("c10_cuda")) ? std::optional(own_library("torch")) : std::nullopt;
    }

    void read_backend(Package& torch) const {
        const auto& file = imported_.version_file;
        const auto has = [&](std::string_view name) { return assigned_text(file.value_or(), name); };
        torch.cuda = Fact<Version>::if_known(Version::parse_plain(has("cuda").value_or("")), file.source());
        if (torch.cuda) {
            *torch.cuda = torch.cuda->series();
            torch.backend = {Backend::cuda, file.source()};
        } else if (!has("hip").value_or("").empty()) {
            torch.backend = {Backend::rocm, file.source()};
        } else if (!has("xpu").value_or("").empty() || torch.variant() == "xpu") {
            torch.backend = {Backend::xpu, file.source()};
        } else if (has("cuda") == "") {
            torch.backend = {Backend::cpu, file.source()};
            torch.cuda = Fact<Version>::absent();
        } else {
            // Without a sound version.py, nothing shows that a build is CPU-only.
            const auto why = file ? trouble_with(file.source(), msg("the file is cut short or damaged")) : file.why();
            const auto kernels = kernel_library();
            torch.backend = kernels ? Fact(Backend::cuda, *kernels) : Fact<Backend>::unknown(why);
            torch.cuda = Fact<Version>::if_known(cuda_of_variant(torch.variant()), torch.version.source());
            if (kernels) unread_->push_back({"torch.cuda", why});
        }
    }

    /// Opening the library also shows whether it is whole.
    [[nodiscard]] std::vector<std::string> libraries_needed() const {
        const auto library = kernel_library();
        if (!library) return {};
        const auto needed = files::read_needed(*host_, *library);
        if (needed.is_unknown()) unread_->push_back({"torch.libraries", needed.why()});
        return needed.value_or();
    }

    [[nodiscard]] Fact<CodeSet> read_targets() const {
        auto targets = read_architecture_string(*host_, own_library("torch_python"));
        if (targets) return targets;
        auto other = read_compiler_flags(*host_, own("include/ATen/cuda/CUDAConfig.h"));
        if (const auto library = kernel_library(); library && !other) {
            // Single kernels and linked libraries add targets that the rest lack.
            const auto common = targets_in_most_parts(files::read_runnable_code(*host_, *library).value_or());
            if (!common.empty()) other = {common, *library};
        }
        if (other && targets.is_unknown()) unread_->push_back({"torch.libraries", targets.why()});
        targets.fill_from(other);
        return targets.is_absent() ? Fact<CodeSet>{} : targets;
    }

    /// Only a cuDNN that this build loads counts: one beside it may belong to another framework.
    [[nodiscard]] Fact<Version> read_cudnn(const Package& torch) const {
        const auto known = [](std::string_view text, const std::string& source) {
            const auto version = Version::parse_leading(text);
            return version ? Fact(version->up_to(3), source) : Fact<Version>{};
        };
        if (contains(torch.conda_build, "cudnn")) return known(after(torch.conda_build, "cudnn"), "conda-meta");
        if (torch.installer == Installer::conda) {
            const CondaRecord* record = inventory_->conda_record("libcudnn");
            if (record == nullptr) record = inventory_->conda_record("cudnn");
            return record == nullptr ? Fact<Version>{} : known(record->version, record->path);
        }
        if (imported_.record == nullptr) return {};
        for (const auto& requirement : requirements_of(*host_, *imported_.record)) {
            if (!requirement.name.starts_with("nvidia-cudnn-cu")) continue;
            if (const auto* wheel = inventory_->distribution(requirement.name))
                return known(wheel->version, wheel->folder);
        }
        return {};
    }

    [[nodiscard]] std::optional<std::string> locate_cublas(const std::string& name) const {
        std::vector<std::string> folders{own("lib")};
        if (imported_.package.installer == Installer::conda) {
            folders.push_back(
                path::join(inventory_->installation.python.prefix, host_->is_windows() ? "Library/bin" : "lib"));
        }
        const auto nvidia = path::join(path::parent(imported_.folder), "nvidia");
        folders.push_back(path::join(nvidia, "cublas/lib"));
        folders.push_back(path::join(nvidia, "cu" + name.substr(name.rfind('.') + 1) + "/lib"));
        for (const auto& folder : folders) {
            if (!host_->kind(path::join(folder, name)).is_absent()) return path::join(folder, name);
        }
        return std::nullopt;
    }

    const Inventory* inventory_;
    const Host* host_;
    Inventory::Imported imported_;
    std::vector<Unknown>* unread_;
};

}  // namespace

std::optional<FoundFramework> read_torch(const Inventory& inventory, const catalog::Catalog& /*catalog*/) {
    auto imported = inventory.import("torch", "pytorch");
    if (!imported) return std::nullopt;
    FoundFramework found;
    imported->package.framework = Framework::torch;
    imported->package = TorchReader(inventory, *imported, found.unread).read();
    found.package = imported->package;
    if (!inventory.want_cuda_libraries) return found;
    const auto& backend = found.package.backend;
    if (!inventory.host->is_windows()) {
        if (backend.is(Backend::cuda)) found.steps = torch_loads(inventory, *imported);
    } else if (backend.is(Backend::cuda) || backend.is(Backend::cpu)) {
        found.steps = torch_dll_loads(inventory, *imported);
        // There, its CUDA libraries are in its own wheel.
        if (imported->record != nullptr)
            found.package.spoiled_files = spoiled_libraries(*inventory.host, *imported->record);
    }
    return found;
}

}  // namespace cuwhy::gather
