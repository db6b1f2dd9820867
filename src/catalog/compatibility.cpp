#include "catalog/compatibility.h"

#include <algorithm>

namespace cuwhy::catalog {
namespace {

constexpr Capability kOrin{87};
constexpr Capability kThorUnderCuda12{101};
constexpr Capability kThor{110};
/// From CUDA 11 on, any driver of the same CUDA major will do.
constexpr int kFirstMinorCompatibleCuda = 11;

enum class Match : uint8_t { native, ptx, unpromised, none };

/// Thor was renumbered, and never belonged with 10.0 and 10.3.
Capability renumbered(Capability capability) { return capability == kThorUnderCuda12 ? kThor : capability; }

class Judge {
public:
    Judge(const Catalog& catalog, const CompiledCode& build, const DriverLimits& driver)
        : catalog_(&catalog), build_(&build), driver_(&driver) {}

    void judge_code(Capability gpu) {
        std::optional<Problem> blocked;
        Match best = Match::none;
        for (const auto& target : build_->targets) {
            const Match match = match_of(target, gpu);
            if (match == Match::none) continue;
            if (const auto problem = driver_problem_with(target)) {
                blocked = problem;
            } else if (match < best || (match == best && verdict_.image < target)) {
                best = match;
                verdict_.image = target;
            }
        }
        const Weight sure = build_->targets_confirmed ? Weight::proven : Weight::likely;
        if (best == Match::none) add(blocked.value_or(Problem{direction(gpu), sure}));
        if (best == Match::unpromised) add({Obstacle::other_chip, Weight::doubtful});
        if (best != Match::ptx) return;
        verdict_.fit = Fit::through_ptx;
        if (build_->ptx_fails_from && gpu >= *build_->ptx_fails_from) {
            add({Obstacle::gpu_newer, Weight::likely});
        } else if (build_->cuda && predates(build_->libraries_cuda.value_or(*build_->cuda), gpu)) {
            add({Obstacle::ptx_predates_gpu, Weight::doubtful});
        }
    }

    void judge_floor(Capability gpu, Capability floor) {
        if (gpu < floor) add({Obstacle::gpu_older, Weight::proven});
    }

    void judge_cudnn(Capability gpu, const Version& cudnn, int cuda_major) {
        const CudnnLine* line = catalog_->cudnn_line(cudnn, cuda_major);
        // Where the build has no code for the GPU, cuDNN is beside the point.
        if (line == nullptr || (!build_->targets.empty() && !verdict_.image)) return;
        if (gpu < line->floor) {
            add({Obstacle::cudnn_floor,
                 line->floor_confirmed && build_->cudnn_confirmed ? Weight::proven : Weight::likely});
            return;
        }
        // An unconfirmed floor lies somewhere between this line's and the next one's.
        const auto next = std::ranges::find_if(catalog_->cudnn_lines, [&](const CudnnLine& other) {
            return other.cuda_major == cuda_major && other.first > line->first;
        });
        if (!line->floor_confirmed && next != catalog_->cudnn_lines.end() && gpu < next->floor) {
            add({Obstacle::cudnn_floor, Weight::caveat});
        }
    }

    void judge_driver(const Version& cuda) {
        const size_t digits = cuda[0] >= kFirstMinorCompatibleCuda ? 1 : 2;
        if (driver_->cuda && driver_->cuda->surely_below(cuda.first(digits))) {
            // Of course such a driver cannot read the code either.
            std::erase_if(verdict_.problems, [](const Problem& problem) {
                return problem.obstacle == Obstacle::ptx_too_new || problem.obstacle == Obstacle::packed_too_new;
            });
            add({Obstacle::driver_too_old, Weight::proven});
        } else if (is_below_floor(cuda, digits)) {
            add({Obstacle::driver_too_old, Weight::doubtful});
        }
    }

    [[nodiscard]] const Compatibility& verdict() const { return verdict_; }

private:
    [[nodiscard]] bool is_tegra(Capability capability) const {
        const Architecture* row = catalog_->architecture(capability);
        return row != nullptr && row->tegra;
    }

    [[nodiscard]] Match match_of(const Target& target, Capability gpu) const {
        const bool ptx = target.kind == Target::Kind::ptx;
        const Match usable = ptx ? Match::ptx : Match::native;
        if (target.capability == gpu) return usable;

        const Capability built = renumbered(target.capability);
        const Capability device = renumbered(gpu);
        if (built == device) return Match::unpromised;
        if (built > device || target.suffix == 'a') return Match::none;
        if (ptx && target.suffix != 'f') return Match::ptx;
        if (built.generation() != device.generation()) return Match::none;
        // From CUDA 13.2, Orin runs the same code as Arm servers.
        const bool unified = gpu == kOrin && build_->cuda >= Version{13, 2};
        return !ptx && !unified && (is_tegra(gpu) || is_tegra(target.capability)) ? Match::unpromised : usable;
    }

    [[nodiscard]] std::optional<Problem> driver_problem_with(const Target& target) const {
        if (!driver_->cuda) return std::nullopt;
        if (target.kind == Target::Kind::ptx) {
            const CudaRelease* release = build_->cuda ? catalog_->cuda_release(*build_->cuda) : nullptr;
            const int isa = target.isa != 0 || release == nullptr ? target.isa : release->ptx_isa.value_or(0);
            const auto branch = std::ranges::find(catalog_->driver_branches, *driver_->cuda, &DriverBranch::max_cuda);
            if (branch != catalog_->driver_branches.end() && isa > branch->max_ptx_isa) {
                return Problem{Obstacle::ptx_too_new, Weight::proven};
            }
        }
        if (target.zstd && driver_->cuda->surely_below({12, 4}))
            return Problem{Obstacle::packed_too_new, Weight::likely};
        return std::nullopt;
    }

    [[nodiscard]] Obstacle direction(Capability gpu) const {
        const auto [lowest, highest] = std::ranges::minmax(build_->targets, {}, &Target::capability);
        if (gpu < lowest.capability) return Obstacle::gpu_older;
        return gpu > highest.capability ? Obstacle::gpu_newer : Obstacle::gap;
    }

    [[nodiscard]] bool predates(const Version& cuda, Capability gpu) const {
        const Architecture* row = catalog_->architecture(gpu);
        if (row == nullptr) return cuda <= catalog_->cuda_releases.back().version;
        return row->first_toolkit && cuda.surely_below(*row->first_toolkit);
    }

    /// A driver that reports the right CUDA and is still older than NVIDIA asks for.
    [[nodiscard]] bool is_below_floor(const Version& cuda, size_t digits) const {
        const auto floor = least_driver(*catalog_, cuda, driver_->windows);
        if (!floor || !driver_->version || !driver_->version->surely_below(*floor)) return false;
        // With a forward-compatibility library, the reported CUDA is above the branch's, and the floor is void.
        const DriverBranch* branch = catalog_->branch_of(*driver_->version);
        return branch == nullptr || !driver_->cuda || driver_->cuda->first(digits) == branch->max_cuda.first(digits);
    }

    void add(Problem problem) {
        verdict_.problems.push_back(problem);
        if (problem.weight == Weight::caveat) return;
        verdict_.fit = std::max(verdict_.fit, problem.weight == Weight::doubtful ? Fit::doubtful : Fit::no);
    }

    const Catalog* catalog_;
    const CompiledCode* build_;
    const DriverLimits* driver_;
    Compatibility verdict_;
};

}  // namespace

CompiledCode CompiledCode::of(const Build& row) {
    // Of a package that does not bring its cuDNN, the row has only the oldest that will do.
    return {row.targets,
            row.targets_confirmed,
            row.cuda,
            row.package->is_torch() ? row.cudnn : std::nullopt,
            row.cudnn_confirmed,
            row.floor,
            row.ptx_fails_from};
}

const Problem* Compatibility::find(Obstacle obstacle) const {
    const auto found = std::ranges::find(problems, obstacle, &Problem::obstacle);
    return found == problems.end() ? nullptr : &*found;
}

Compatibility compatibility(const Catalog& catalog, const CompiledCode& build, std::optional<Capability> gpu,
                            const DriverLimits& driver) {
    Judge judge(catalog, build, driver);
    if (gpu && !build.targets.empty()) judge.judge_code(*gpu);
    if (gpu && build.targets.empty() && build.floor) judge.judge_floor(*gpu, *build.floor);
    if (gpu && build.cudnn && build.cuda) judge.judge_cudnn(*gpu, *build.cudnn, (*build.cuda)[0]);
    if (build.cuda) judge.judge_driver(*build.cuda);
    return judge.verdict();
}

std::optional<Version> least_driver(const Catalog& catalog, const Version& cuda, bool windows) {
    // A release newer than the catalog has the floor of the last one of its major.
    const CudaRelease* found = nullptr;
    for (const auto& release : catalog.cuda_releases) {
        if (release.version[0] == cuda[0] && (found == nullptr || release.version <= cuda.series())) found = &release;
    }
    if (found == nullptr) return std::nullopt;
    return windows ? found->least_windows_driver : found->least_linux_driver;
}

DriverRange driver_range(const Catalog& catalog, const std::vector<Capability>& gpus,
                         const std::optional<Version>& cuda, bool windows) {
    DriverRange range{.least = cuda ? least_driver(catalog, *cuda, windows) : std::nullopt};
    if (cuda && (*cuda)[0] > catalog.cuda_releases.back().version[0]) {
        range.unknown_cuda = cuda->first(1);
        range.least = Version{catalog.driver_branches.back().number + 1};
    }
    for (const auto gpu : gpus) {
        const Architecture* row = catalog.architecture(gpu);
        if (row == nullptr) continue;
        if (row->first_branch) range.least = std::max(range.least, std::optional(Version{*row->first_branch}));
        if (row->last_branch)
            range.last_branch = std::min(range.last_branch.value_or(*row->last_branch), *row->last_branch);
    }
    return range;
}

}  // namespace cuwhy::catalog
