#include "catalog/catalog.h"

#include "base/text.h"

namespace cuwhy::catalog {
namespace {

/// Windows numbers run a little past their branch (581.57, 621.14); the next branch starts five or more later.
constexpr int kBranchWidth = 5;

template <class T>
std::vector<T> load(const std::vector<TableFile>& files) {
    std::vector<T> rows;
    for (const auto& file : files) {
        if (file.name == T::kFile) for_each_row(file, [&](const Row& row) { rows.push_back(T::read(row)); });
    }
    // Stable, so that of two rows with one key the site's stays.
    if (!std::ranges::is_sorted(rows, {}, &T::key)) std::ranges::stable_sort(rows, {}, &T::key);
    const auto repeated = std::ranges::unique(rows, {}, &T::key);
    rows.erase(repeated.begin(), repeated.end());
    return rows;
}

template <class T, class Predicate>
const T* first_where(const std::vector<T>& rows, const Predicate& matches) {
    const auto found = std::ranges::find_if(rows, matches);
    return found == rows.end() ? nullptr : &*found;
}

}  // namespace

Catalog::Catalog(const std::vector<TableFile>& overrides) {
    auto files = overrides;
    append(files, embedded_tables());
    gpus = load<GpuModel>(files);
    architectures = load<Architecture>(files);
    cuda_releases = load<CudaRelease>(files);
    driver_branches = load<DriverBranch>(files);
    cudnn_lines = load<CudnnLine>(files);
    torch_builds = load<TorchBuild>(files);
    torch_companions = load<TorchCompanions>(files);
    framework_builds = load<FrameworkBuild>(files);
    if (!overrides.empty()) addon_builds_ = load<AddonBuild>(files);
    error_codes = load<ErrorCode>(files);
    signatures = load<Signature>(files);
}

const std::vector<AddonBuild>& Catalog::addon_builds() const {
    if (addon_builds_.empty()) addon_builds_ = load<AddonBuild>(embedded_tables());
    return addon_builds_;
}

std::vector<std::string> Catalog::file_names() {
    std::vector<std::string> names;
    for (auto& file : embedded_tables()) {
        if (file.name.ends_with(".tsv")) names.push_back(std::move(file.name));
    }
    return names;
}

std::string Catalog::date() {
    const auto files = embedded_tables();
    return std::string(trim(std::ranges::find(files, "DATE", &TableFile::name)->text));
}

const GpuModel* Catalog::gpu_with_pci_id(std::string_view id) const {
    // An id may have several names. The shortest official one is the plainest.
    const auto rank = [](const GpuModel& model) {
        return std::tuple(!model.official, model.name.empty(), model.name.size());
    };
    const GpuModel* best = nullptr;
    for (const auto& model : gpus) {
        if (model.pci_id == id && !id.empty() && (best == nullptr || rank(model) < rank(*best))) best = &model;
    }
    return best;
}

const Architecture* Catalog::architecture(Capability capability) const {
    return first_where(architectures, [&](const auto& row) { return row.capability == capability; });
}

const CudaRelease* Catalog::cuda_release(const Version& cuda) const {
    return first_where(cuda_releases, [series = cuda.series()](const auto& row) { return row.version == series; });
}

const DriverBranch* Catalog::branch_of(const Version& driver) const {
    if (driver[0] >= driver_branches.back().number + kBranchWidth) return nullptr;
    const DriverBranch* found = nullptr;
    for (const auto& branch : driver_branches) {
        if (!branch.jetson_only && branch.number <= driver[0]) found = &branch;
    }
    return found;
}

const DriverBranch* Catalog::first_branch_for(const Version& cuda) const {
    return first_where(driver_branches, [&](const auto& row) { return !row.jetson_only && row.max_cuda >= cuda; });
}

const CudnnLine* Catalog::cudnn_line(const Version& cudnn, int cuda_major) const {
    return first_where(cudnn_lines, [&, release = cudnn.first(3)](const CudnnLine& line) {
        const bool same_major = line.first[0] == release[0] && line.cuda_major == cuda_major;
        return same_major && cudnn.size() > 1 && line.first <= release && (!line.last || release <= *line.last);
    });
}

const TorchCompanions* Catalog::companions_of(const Version& torch, std::string_view variant) const {
    const auto* own =
        first_where(torch_companions, [&](const auto& row) { return row.torch == torch && row.variant == variant; });
    return own != nullptr || variant.empty() ? own : companions_of(torch, "");
}

const ErrorCode* Catalog::error_code(std::string_view api, int code) const {
    return first_where(error_codes, [&](const auto& row) { return row.api == api && row.code == code; });
}

const ErrorCode* Catalog::error_named(std::string_view name) const {
    return first_where(error_codes, [&](const auto& row) { return row.name == name; });
}

const ErrorCode* Catalog::error_saying(std::string_view text) const {
    const ErrorCode* longest = nullptr;
    const auto says = [&](const std::string& message) {
        return !message.empty() && text.starts_with(trim(message, "."));
    };
    for (const auto& row : error_codes) {
        if (row.api != "runtime" || (!says(row.meaning) && !says(row.older_message))) continue;
        if (longest == nullptr || row.meaning.size() > longest->meaning.size()) longest = &row;
    }
    return longest;
}

const FrameworkBuild* Catalog::build_of(const Package& package) const {
    return first_where(framework_builds, [&](const FrameworkBuild& row) {
        return row.framework == package.framework && package.version && row.has(*package.version) &&
               (!package.cuda || (*package.cuda)[0] == row.cuda[0]);
    });
}

const Version& Catalog::newest_torch() const { return torch_builds.back().version; }

}  // namespace cuwhy::catalog
