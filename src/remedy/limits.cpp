#include "remedy/limits.h"

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/diagnose.h"
#include "resolve/devices.h"

namespace cuwhy::remedy {
namespace {

using catalog::Obstacle;

/// It neither brings exact libraries nor lives on PyTorch's.
bool takes_any_libraries(const Build& build) { return !build.package->is_torch() && !build.needs_torch(); }

}  // namespace

bool Objection::is_about_gpu_code(const catalog::Catalog& catalog) const {
    return catalog.causes.find(cause)->stage == diagnose::Stage::code;
}

MachineLimits::MachineLimits(const Situation& situation)
    : catalog_(&situation.catalog),
      platform_(situation.platform()),
      driver_(situation.driver),
      python_(situation.facts.python_version()),
      free_threaded_(situation.facts.python && situation.facts.python->free_threaded),
      glibc_(situation.facts.system.glibc.value()) {
    for (const auto& judged : situation.gpus) gpus_.push_back(judged.gpu);
    if (gpus_.empty()) gpus_ = situation.facts.gpus.value_or();
    std::erase_if(gpus_, [](const Gpu& gpu) { return !gpu.capability; });

    const auto range = driver_range(std::nullopt);
    const bool lacks_the_gpus =
        situation.driver_branch && !std::ranges::all_of(gpus_, &Gpu::driven) &&
        (Version{*situation.driver_branch} < range.least || *situation.driver_branch > newest_branch());
    const bool newer_than_catalog =
        situation.driver_branch > catalog_->driver_branches.back().number && !range.last_branch;
    if (!newer_than_catalog && (!driver_.cuda || lacks_the_gpus)) *this = with_newest_driver();
}

MachineLimits MachineLimits::with_python(const Version& version) const {
    MachineLimits changed = *this;
    changed.python_ = version;
    changed.free_threaded_ = false;
    for (auto& node : changed.nodes_) node = node.with_python(version);
    return changed;
}

MachineLimits MachineLimits::with_newest_driver() const {
    MachineLimits changed = *this;
    const auto* branch = catalog_->branch_of({newest_branch()});
    changed.driver_.version = Version{newest_branch()};
    changed.driver_.cuda = branch == nullptr ? std::nullopt : std::optional(branch->max_cuda);
    changed.driver_is_assumed_ = true;
    for (auto& node : changed.nodes_) node = node.with_newest_driver();
    return changed;
}

MachineLimits MachineLimits::on_each(const std::vector<Node>& nodes) const {
    MachineLimits changed = *this;
    for (const auto& node : nodes) changed.nodes_.emplace_back(Situation(*node.facts, *catalog_)).range_ = node.range;
    return changed;
}

std::optional<Objection> MachineLimits::objection_of_nodes(const Build& build, bool with_companions) const {
    std::optional<Objection> first;
    std::vector<std::string> ranges;
    for (const auto& node : nodes_) {
        const auto objection =
            node.platform_ == platform_
                ? node.objection_to(build, with_companions)
                : Objection{"platform-unsupported", msg("not made for {platform}", {{"platform", node.platform_}})};
        if (!first) first = objection;
        if (objection && render(objection->reason) == render(first->reason)) ranges.push_back(node.range_);
    }
    if (first && ranges.size() < nodes_.size())
        first->reason = msg("{reason}, on {nodes}", {{"reason", first->reason}, {"nodes", join(ranges, ",")}});
    return first;
}

catalog::DriverRange MachineLimits::driver_range(const std::optional<Version>& cuda) const {
    return catalog::driver_range(*catalog_, resolve::capabilities_of(gpus_), cuda, driver_.windows);
}

int MachineLimits::newest_branch() const {
    return driver_range(std::nullopt).last_branch.value_or(catalog_->driver_branches.back().number);
}

catalog::CompiledCode MachineLimits::code_of(const Build& build) const {
    auto code = catalog::CompiledCode::of(build);
    if (takes_any_libraries(build) && build.cuda >= Version{11}) code.libraries_cuda = build.cuda->first(1);
    // The row's GPUs are those of the Linux wheels. The others start no lower.
    if (build.package->targets_vary_by_platform && platform_ != "linux-x86_64" && !code.targets.empty()) {
        code.floor = std::ranges::min(code.targets, {}, &Target::capability).capability;
        code.targets.clear();
    }
    return code;
}

std::optional<Objection> MachineLimits::hardware_objection(const catalog::CompiledCode& code, bool ptx_will_do) const {
    const auto old_driver = [&] {
        const auto least = catalog::least_driver(*catalog_, code.cuda.value_or(Version{}), driver_.windows);
        return Objection{diagnose::cause_of(Obstacle::driver_too_old),
                         msg("needs driver {least} or newer", {{"least", least.value_or(Version{}).text()}})};
    };
    std::optional<Objection> about_driver;
    for (const auto& gpu : gpus_) {
        const auto verdict = catalog::compatibility(*catalog_, code, *gpu.capability, driver_);
        if (verdict.fit == catalog::Fit::native || (ptx_will_do && verdict.fit == catalog::Fit::through_ptx)) continue;
        const std::vector<Argument> names{{"architecture", gpu.capability->sm()}};
        const bool has_cubin =
            verdict.image ? ptx_will_do || verdict.image->kind == Target::Kind::cubin : code.targets.empty();
        const auto obstacle = verdict.problems.empty() ? Obstacle::gap : verdict.problems.front().obstacle;
        if (verdict.image && !has_cubin)
            return Objection{"gpu-newer-than-build", msg("only PTX code for {architecture}", names)};
        if (obstacle == Obstacle::cudnn_floor)
            return Objection{diagnose::cause_of(obstacle), msg("its cuDNN has no code for {architecture}", names)};
        if (!has_cubin || obstacle != Obstacle::driver_too_old)
            return Objection{diagnose::cause_of(obstacle), msg("no code for {architecture}", names)};
        about_driver = old_driver();
    }
    if (gpus_.empty() && catalog::compatibility(*catalog_, code, std::nullopt, driver_).fit != catalog::Fit::native)
        about_driver = old_driver();
    if (!about_driver && driver_is_assumed_ && driver_range(code.cuda).empty()) {
        return Objection{"driver-dropped-gpu", msg("no driver has both its CUDA and these GPUs")};
    }
    return about_driver;
}

std::optional<Version> MachineLimits::last_cudnn_for(const Build& build) const {
    if (gpus_.empty() || !build.cudnn || !build.cuda) return std::nullopt;
    const Capability oldest = std::ranges::min(resolve::capabilities_of(gpus_));
    // With no line that fits, this is older than any release asks for.
    Version last = build.cudnn->first(1);
    for (const auto& line : catalog_->cudnn_lines) {
        if (line.cuda_major != (*build.cuda)[0] || line.first[0] != last[0]) continue;
        if (line.floor > oldest) return last;
        last = line.last.value_or(last);
    }
    return std::nullopt;
}

std::optional<Objection> MachineLimits::library_objection(const Build& build, const catalog::CompiledCode& code) const {
    const auto last = last_cudnn_for(build);
    if (last && last->series() < build.cudnn->series())
        return Objection{"gpu-missing-from-build", msg("its cuDNN has no code for this GPU")};
    if (!code.targets.empty() || !code.cuda) return std::nullopt;
    // Without a list of its own, the CUDA that it was made with sets the limits.
    for (const auto& gpu : gpus_) {
        const auto* architecture = catalog_->architecture(*gpu.capability);
        if (architecture == nullptr) continue;
        const auto reason = msg("no code for {architecture}", {{"architecture", gpu.capability->sm()}});
        if (architecture->last_toolkit && code.cuda > architecture->last_toolkit)
            return Objection{"gpu-older-than-build", reason};
        if (architecture->first_toolkit &&
            code.libraries_cuda.value_or(*code.cuda).surely_below(*architecture->first_toolkit))
            return Objection{"gpu-newer-than-build", reason};
    }
    return std::nullopt;
}

std::optional<Objection> MachineLimits::objection_to(const Build& build, bool with_companions) const {
    if (!nodes_.empty()) return objection_of_nodes(build, with_companions);
    const auto code = code_of(build);
    if (auto objection = hardware_objection(code, !build.package->is_torch())) return objection;
    const auto& last = build.companions_last_python;
    if (python_ &&
        (!build.serves_python(*python_, free_threaded_) || (with_companions && last && python_->series() > *last))) {
        const auto name = python_->series().text() + (free_threaded_ ? "t" : "");
        return Objection{"wheel-not-for-python", msg("not made for Python {python}", {{"python", name}})};
    }
    if (glibc_ && glibc_ < build.least_glibc)
        return Objection{"wheel-not-for-python", msg("needs glibc {least}", {{"least", build.least_glibc->text()}})};
    return takes_any_libraries(build) ? library_objection(build, code) : std::nullopt;
}

std::optional<Objection> MachineLimits::objection_to(const catalog::PackageFile& package) const {
    if (std::ranges::none_of(gpus_, [&](const Gpu& gpu) { return *gpu.capability < package.floor; })) return {};
    return Objection{"gpu-older-than-build",
                     msg("{package} needs a GPU of {architecture} or newer",
                         {{"package", package.product}, {"architecture", package.floor->sm()}})};
}

bool MachineLimits::suits_the_gpus(const Build& build) const {
    const auto objection = hardware_objection(code_of(build), true);
    return !objection || !objection->is_about_gpu_code(catalog());
}

}  // namespace cuwhy::remedy
