#include "base/text.h"
#include "catalog/gpu_names.h"
#include "text/statements.h"

namespace cuwhy::text {
namespace {

using Trust = Statement::Trust;

constexpr size_t kMostNames = 16;

/// `8.6`, `86`, or `8 minor: 6`
std::optional<Capability> capability_in(std::string_view text) {
    std::string digits(text);
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    const auto target = Target::parse("sm_" + digits);
    return target ? std::optional(target->capability) : std::nullopt;
}

class GpuList {
public:
    explicit GpuList(const catalog::Catalog& catalog) : catalog_(&catalog) {}

    /// `driven` when the driver itself named it.
    void add(const Statement& named, bool driven) {
        if (includes(tried_, named.value) || tried_.size() >= kMostNames) return;
        tried_.push_back(named.value);
        const auto match = catalog::match_gpu(*catalog_, named.value);
        // A cut name is a GPU, and says no more than that.
        if (!match.gpu && !match.ambiguous && !named.value.ends_with("...")) return;
        Gpu gpu{.name = match.gpu ? match.gpu->name : named.value, .source = named.source(), .driven = driven};
        // A family's name is kept as it was written.
        if (gpu.name == lower(gpu.name))
            std::ranges::transform(gpu.name, gpu.name.begin(),
                                   [](char c) { return is_letter(c) ? static_cast<char>(c - 'a' + 'A') : c; });
        if (match.gpu) gpu.capability = {match.gpu->capability, named.source()};
        const auto same = [&](const Gpu& other) {
            return other.name == gpu.name || contains(other.name, gpu.name) || contains(gpu.name, other.name);
        };
        const auto known = std::ranges::find_if(gpus, same);
        if (known == gpus.end()) {
            gpus.push_back(std::move(gpu));
        } else if (!driven && known->source == gpu.source && gpu.name.starts_with(known->name) && match.gpu) {
            // "my 4060 Ti" is read as "my 4060" first.
            *known = std::move(gpu);
        }
    }

    [[nodiscard]] bool has(Capability capability) const {
        return std::ranges::any_of(gpus, [&](const Gpu& gpu) { return gpu.capability.is(capability); });
    }
    [[nodiscard]] bool identified() const {
        return std::ranges::any_of(gpus, [](const Gpu& gpu) { return static_cast<bool>(gpu.capability); });
    }

    std::vector<Gpu> gpus;

private:
    const catalog::Catalog* catalog_;
    std::vector<std::string> tried_;
};

/// A GPU that is said to work, or that was given away, is not the one that the text is about.
void put_good_gpus_last(std::vector<Gpu>& gpus, const Statements& statements, const catalog::Catalog& catalog) {
    GpuList good(catalog);
    for (const auto& named : statements.about_machine("good_gpu")) {
        if (named.sighting->symptom.value("denied").empty()) good.add(named, false);
    }
    std::ranges::stable_partition(
        gpus, [&](const Gpu& gpu) { return std::ranges::count(good.gpus, gpu.name, &Gpu::name) == 0; });
}

/// A name in prose may be a colleague's GPU, so it counts only where no tool names one, and only one does.
void add_from_prose(GpuList& list, const Statements& statements, const catalog::Catalog& catalog) {
    GpuList prose(catalog);
    for (const auto& named : statements.about_machine("gpu")) prose.add(named, false);
    put_good_gpus_last(prose.gpus, statements, catalog);
    for (const auto& stated : statements.about_machine("cc")) {
        const auto capability = capability_in(stated.value);
        if (!capability || list.has(*capability) || *capability < Capability{20}) continue;
        // A program that prints a capability has reached the GPU; a manual that is quoted has not.
        const auto named =
            std::ranges::find_if(prose.gpus, [&](const Gpu& gpu) { return gpu.capability.is(*capability); });
        const auto unnamed = std::ranges::find_if(list.gpus, [](const Gpu& gpu) { return !gpu.capability; });
        if (unnamed != list.gpus.end()) {
            unnamed->capability = {*capability, stated.source()};
        } else if (stated.trust == Trust::failure ||
                   (!list.identified() && (named != prose.gpus.end() || !prose.identified()))) {
            list.gpus.push_back(named != prose.gpus.end()
                                    ? *named
                                    : Gpu{.capability = {*capability, stated.source()}, .source = stated.source()});
            list.gpus.back().driven = stated.trust == Trust::failure;
        }
    }
    if (list.identified() || prose.gpus.empty()) return;
    const auto known =
        std::ranges::find_if(prose.gpus, [](const Gpu& gpu) { return static_cast<bool>(gpu.capability); });
    const bool driven = !list.gpus.empty() && list.gpus.front().driven;
    list.gpus = {known == prose.gpus.end() ? prose.gpus.front() : *known};
    list.gpus.front().driven = driven;
}

void read_gpus(const Statements& statements, const catalog::Catalog& catalog, Facts& facts) {
    GpuList list(catalog);
    for (const auto& named : statements.about_machine("listed_gpu")) list.add(named, true);
    // The kernel also names the GPUs that it will not drive.
    for (const auto& named : statements.about_machine("seen_gpu"))
        list.add(named, !contains(named.sighting->symptom.text, "NVRM"));
    for (const auto& id : statements.about_machine("pci_id")) {
        const auto* model = catalog.gpu_with_pci_id(lower(id.value));
        if (model != nullptr && !list.has(model->capability))
            list.gpus.push_back({model->name, {model->capability, id.source()}, id.source()});
    }
    add_from_prose(list, statements, catalog);
    // All the cards of a series have one capability.
    for (const auto& series : statements.about_machine("gpu_series")) {
        const auto member = catalog::match_gpu(catalog, "RTX " + series.value + "70").gpu;
        if (member && list.gpus.empty())
            list.gpus.push_back({.capability = {member->capability, series.source()}, .source = series.source()});
    }
    if (!list.gpus.empty()) facts.gpus = {std::move(list.gpus), ""};
}

void read_driver(const Statements& statements, Driver& driver) {
    for (const auto& stated : statements.about_machine("driver")) {
        driver.version.fill_from(Fact<Version>::if_known(Version::parse_plain(stated.value), stated.source()));
    }
    for (const auto& stated : statements.about_machine("driver_cuda")) {
        const auto number = to_int(stated.value);
        const auto cuda = number ? Version::from_cuda_number(*number) : Version::parse_plain(stated.value);
        if (cuda > Version{}) driver.cuda.fill_from(Fact<Version>::if_known(cuda, stated.source()));
    }
}

/// "CUDA 12.2" in prose is as often the driver's or the framework's.
bool is_another_cuda(const Statement& stated, const Statements& statements) {
    const auto& line = stated.sighting->symptom.text;
    if (contains(line, "CUDA Version") || contains(line, "+cu" + replace_all(stated.value, ".", ""))) return true;
    const bool names_the_toolkit = stated.sighting->wording->printed_by == "paths" || contains(lower(line), "nvcc") ||
                                   contains(lower(line), "toolkit");
    if (names_the_toolkit) return false;
    return contains(line, "cuda:" + stated.value) ||
           std::ranges::any_of(statements.about_machine("torch_cuda"),
                               [&](const Statement& torch) { return torch.value == stated.value; });
}

void read_toolkits(const Statements& statements, Facts& facts) {
    for (const auto& stated : statements.about_machine("toolkit")) {
        const auto version = Version::parse_plain(stated.value).value_or(Version{}).series();
        const bool is_new =
            std::ranges::none_of(facts.toolkits, [&](const Toolkit& known) { return known.version.is(version); });
        const bool is_sure = stated.trust >= Trust::report;
        if (!is_new || (!is_sure && (!facts.toolkits.empty() || is_another_cuda(stated, statements)))) continue;
        facts.toolkits.push_back({.version = {version, stated.source()}, .on_path = is_sure && facts.toolkits.empty()});
    }
}

Os os_named_by(const std::string& text) {
    const auto has = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](auto part) { return contains(text, part); });
    };
    if (has({"wsl", "microsoft", "/mnt/c/"})) return Os::wsl;
    if (has({"mac", "darwin", "apple", "chip", "homebrew", "/users/", "os x", "osx"})) return Os::macos;
    return has({"win", ":\\", ".dll", "os: nt"}) ? Os::windows : Os::gnu_linux;
}

/// Each mention is a vote: a post about Linux may well say that it works on Windows.
void read_system(const Statements& statements, Facts& facts) {
    std::map<Os, int> votes;
    for (const auto& stated : statements.about_machine("os")) {
        // Linux has a /users too.
        if (contains(stated.value, "/users/")) continue;
        const Os os = os_named_by(lower(stated.value));
        const bool is_path =
            std::ranges::any_of(stated.value, [](char c) { return c == '/' || c == '\\' || c == '.' || c == '_'; });
        votes[os] += (is_path ? 3 : 2) + (stated.trust == Trust::report ? 10 : 0) + (os == Os::wsl ? 1000 : 0);
        if (!facts.system.os || votes[os] > votes[*facts.system.os]) facts.system.os = {os, stated.source()};
        const auto name = lower(stated.value);
        if (name == "ubuntu" || name == "debian" || name == "fedora")
            facts.system.distribution.fill_from({name, stated.source()});
    }
    // No Mac has had an NVIDIA driver for years: that is a Mac talking to another machine.
    if (facts.system.os.is(Os::macos) && (facts.driver.version || (facts.gpus && facts.gpus->front().driven)))
        facts.system.os = {};
    for (const auto& stated : statements.about_machine("board")) {
        facts.system.arch = {"aarch64", stated.source()};
        facts.system.jetson = facts.system.jetson || !lower(stated.value).starts_with('a');
    }
}

}  // namespace

void read_stated_machine(const Statements& statements, const catalog::Catalog& catalog, Facts& facts) {
    read_gpus(statements, catalog, facts);
    read_driver(statements, facts.driver);
    read_toolkits(statements, facts);
    read_system(statements, facts);
}

}  // namespace cuwhy::text
