#include "remedy/wheels.h"

#include "base/text.h"
#include "remedy/harm.h"

namespace cuwhy::remedy {
namespace {

/// The index has Arm companions with a tag and without one, and the plain version matches both.
bool has_tag(const Install& install, const Build& build) {
    return build.has_local_tag && !install.variant.empty() &&
           (install.package == "torch" || !build.platform.ends_with("aarch64"));
}

/// Whether an installer, asked for the plain version, is content with a wrong build that is there.
bool would_keep_wrong_build(const Install& install, const Build& build, const Situation& situation) {
    const Package* there = situation.facts.package(install.package);
    if (there == nullptr && situation.facts.hearsay) return true;
    // Of a package that a text names without its version, that must be feared.
    const bool same_version = there != nullptr && (there->recorded_version.empty() ||
                                                   before(there->recorded_version, "+") == install.version);
    return same_version && !is_installed(install, build, situation);
}

bool is_another_companion(const Install& install, const Build& torch) {
    return install.package != "torch" && Version::parse(install.version) != torch.goes_with(install.package);
}

bool can_come_from_pypi(const Selection& selection, const Situation& situation) {
    const Build& build = selection.lead();
    const auto python = situation.facts.python_version();
    if (!build.on_pypi || (python && python->series() == build.index_only_python)) return false;
    // Another companion than the one that came out with this PyTorch is known to exist only there.
    const auto is_only_there = [&](const Install& item) { return is_another_companion(item, build); };
    if (!situation.facts.hearsay && std::ranges::any_of(selection.torchs_own(), is_only_there)) return true;
    return std::ranges::none_of(selection.torchs_own(),
                                [&](const Install& item) { return would_keep_wrong_build(item, build, situation); });
}

void choose_address(const Build& build, const std::string& index, WheelBatch& batch) {
    batch.only_link_page = !build.on_index && build.version < Version{1, 2};
    if (build.on_index) {
        batch.index_url = index + "/" + build.variant;
    } else if (batch.only_link_page || build.version >= Version{1, 10}) {
        batch.link_page = index + "/" + build.variant + "/torch_stable.html";
    } else {
        batch.link_page = index + "/torch_stable.html";
    }
}

void find_collisions(const Situation& situation, int new_cuda, WheelBatch& batch) {
    const Site site = situation.torch != nullptr && situation.torch->site == Site::user ? Site::user : Site::own;
    for (const auto& package : situation.facts.packages.value_or()) {
        const auto twin = package.name.substr(0, package.name.rfind("-cu")) + "-cu" + std::to_string(new_cuda);
        if (!package.name.starts_with("nvidia-") || package.site != site || !share_files(package.name, twin)) continue;
        batch.colliding.push_back(package.name);
        add_once(batch.overwritten, twin);
        const Package* there = situation.facts.package(twin);
        if (there != nullptr && there->site == site) add_once(batch.damaged, twin);
    }
}

/// An installer that is not told leaves NumPy alone, unless torchvision brings the newest.
bool is_worth_a_pin(const catalog::RequiredPackage& required, const Words& coming, bool leaves_its_release,
                    const Facts& facts) {
    if (required.name != "numpy") return true;
    if (const Package* numpy = facts.package("numpy"))
        return !required.range.admits(numpy->version.value_or().release());
    // NumPy 2 exists from Python 3.9. Beside a newer PyTorch, a text's silence about it is no comfort.
    if (facts.hearsay && leaves_its_release) return facts.python_version().value_or(Version{3, 9}) >= Version{3, 9};
    return includes(coming, "torchvision") && facts.package("torchvision") == nullptr &&
           facts.python_version() >= Version{3, 9};
}

Words pins_of(const Build& torch, const Words& coming, const Situation& situation) {
    const bool leaves_its_release = situation.torch != nullptr && situation.torch->version.value_or() != torch.version;
    Words pins;
    for (const auto& required : torch.requirements) {
        if (is_worth_a_pin(required, coming, leaves_its_release, situation.facts)) pins.push_back(required.text());
    }
    return pins;
}

/// What `tool-cu13` has brought along that is named for the same CUDA. The parts of `tool-cu12` have the same files.
Words twinned_parts(const std::string& distribution, const catalog::PackageFile& package, const Facts& facts) {
    const auto start = distribution.rfind("-cu");
    if (start == std::string::npos) return {};
    Names parts = with_dependencies({distribution}, facts.dependences);
    for (const auto& pattern : package.parts)
        parts.insert(pattern.ends_with("-cu*") ? std::string(before(pattern, "-cu*")) + distribution.substr(start)
                                               : pattern);
    Words names;
    std::ranges::copy_if(parts, std::back_inserter(names), [&](const std::string& name) {
        return name != distribution && contains(name, distribution.substr(start)) && !name.starts_with("nvidia-");
    });
    return names;
}

/// The same release is there for another CUDA, and an installer would be content with it.
bool would_pass_for(const Build& build, const Situation& situation) {
    const Package* there = situation.facts.package(build.distribution);
    return there != nullptr && there->version.value_or().text() == build.version.text() && there->cuda && build.cuda &&
           (*there->cuda)[0] != (*build.cuda)[0];
}

WheelBatch torch_batch(const Selection& selection, const Situation& situation, const std::string& index,
                       bool pin_index) {
    const Build& build = selection.lead();
    const bool from_pypi =
        (!pin_index || !(build.on_index || build.on_link_page)) && can_come_from_pypi(selection, situation);
    WheelBatch batch{.index_name = "pytorch-" + build.variant};
    if (!from_pypi) choose_address(build, index, batch);

    for (const auto& item : selection.torchs_own()) {
        const Package* there = situation.facts.package(item.package);
        const bool stays = there != nullptr && is_installed(item, build, situation);
        const bool tagged = !from_pypi && has_tag(item, build) && (!stays || contains(there->recorded_version, "+"));
        // On a page with every variant, == would take the one whose tag sorts last.
        const bool exact =
            !tagged && !stays && !batch.link_page.empty() && !batch.only_link_page && !item.variant.empty();
        const auto version = tagged ? item.tagged_version() : item.version;
        batch.packages.push_back(item.package);
        batch.requirements.push_back(item.package + (exact ? "===" : "==") + version);
        if (there == nullptr || stays || there->recorded_version.empty()) continue;
        if (tagged || exact ? there->recorded_version == version : would_keep_wrong_build(item, build, situation))
            batch.impostors.push_back(item.package);
    }
    batch.pins = pins_of(build, batch.packages, situation);
    const bool uses_nvidia_wheels = from_pypi ? build.pypi_needs_nvidia_wheels : build.index_needs_nvidia_wheels;
    if (uses_nvidia_wheels && !is_installed(selection.items.front().install, build, situation))
        find_collisions(situation, build.cuda.value_or(Version{})[0], batch);
    return batch;
}

}  // namespace

Words WheelBatch::with_pins() const {
    Words all = requirements;
    append(all, pins);
    return all;
}

bool is_installed(const Install& install, const Build& torch, const Situation& situation) {
    const Package* there = situation.facts.package(install.package);
    if (there == nullptr || there->version.value_or().text() != install.version) return false;
    if (there->cuda && is_another_companion(install, torch))
        return (*there->cuda)[0] == torch.cuda.value_or(Version{})[0];
    if (there != situation.torch)
        return install.variant.empty() || (there->cuda && torch.cuda.value_or(Version{}).starts_with(*there->cuda));
    // A build from source can have the same name and other code.
    const auto cubins = [](const CodeSet& targets) { return target_names(targets, Target::Kind::cubin); };
    const bool same_code =
        there->installer == Installer::conda || cubins(situation.build.targets) == cubins(torch.targets);
    return situation.has_torch_of(torch) && same_code;
}

Words rivals_of(const Build& build, const Facts& facts) {
    const auto& package = *build.package;
    // A text does not tell whether that other build has overwritten this one, unless it shows this one's CUDA code.
    if (facts.hearsay && package.is_plainly_for_the_cpu()) {
        const auto was_seen = [&](const char* id) { return facts.saw(id) != nullptr; };
        const bool has_cuda =
            std::ranges::any_of(std::array{"missing-library", "libraries-not-found", "no-kernel-image"}, was_seen);
        return has_cuda ? Words{} : Words{package.name, build.distribution};
    }
    Words names;
    for (const auto& other : facts.packages.value_or()) {
        // A path in a text names the package, and not its distribution.
        if (facts.hearsay && other.name == package.name && !other.version) continue;
        const bool is_same_kind = package.has_distribution(other.name);
        if (is_same_kind && !other.overwritten_by.empty()) names.push_back(other.overwritten_by);
        const auto cuda = before(other.name, "-cuda") == package.name ? plugin_cuda(other.name) : std::nullopt;
        const bool is_other_plugin = cuda && cuda != build.cuda.value_or(Version{})[0];
        if (is_other_plugin || (is_same_kind && (other.name != build.distribution || !other.overwritten_by.empty())))
            names.push_back(other.name);
    }
    for (const auto& rival : Words(names)) append(names, twinned_parts(rival, package, facts));
    return names;
}

std::vector<WheelBatch> batches_for(const Selection& selection, const Situation& situation,
                                    const Preferences& preferences, bool pin_index) {
    std::vector<WheelBatch> batches;
    if (const Build* torch = selection.torch()) {
        const auto index = preferences.index_of(*torch->package);
        // Someone who names a mirror may not reach PyPI.
        batches.push_back(torch_batch(selection, situation, index, pin_index || index != torch->package->index));
    }
    for (const auto& [install, build, requirement] : selection.items) {
        if (requirement.empty()) continue;
        WheelBatch& batch = batches.emplace_back(WheelBatch{{requirement}, {install.package}});
        if (build == nullptr) continue;
        batch.rivals = rivals_of(*build, situation.facts);
        if (includes(selection.wake.moved, install.package)) {
            if (would_pass_for(*build, situation)) add_once(batch.rivals, install.package);
            for (const auto& name : selection.wake.dropped) add_once(batch.rivals, name);
        }
        batch.from_source = build->from_source;
        if (build->from_source) batch.build_requirements = build->package->build_requires;
        if (build->on_pypi || !build->on_index) continue;
        batch.index_url = preferences.index_of(*build->package) + "/" + build->variant;
        batch.index_name = install.package;
        batch.beside_pypi = true;
    }
    if (!selection.unknown.empty()) batches.push_back({.requirements = selection.unknown, .is_unknown = true});
    return batches;
}

}  // namespace cuwhy::remedy
