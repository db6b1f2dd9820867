#include "base/path.h"
#include "base/text.h"
#include "project/toml_values.h"

namespace cuwhy::project {
namespace {

std::optional<Demand> locked(const std::string& file, TomlView package) {
    const auto version = written_in(file, package["version"]);
    limit_line(version.place, version.text.size());
    const auto range = VersionRange::parse("==" + version.text);
    if (!range) return std::nullopt;
    Demand demand{.name = normal_package_name(package["name"].value_or("")), .range = *range, .written = version};
    const auto source = package["source"];
    const auto address = written_in(file, source["registry"] ? source["registry"] : source["url"]);
    demand.is_opaque = source && (address.text.empty() || source["type"] == "git" || source["type"] == "directory");
    demand.index = {address.text.ends_with(".whl") ? path::parent(address.text) : address.text, address.place};
    if (!source) demand.index->text = "https://pypi.org/simple";
    std::vector<std::string> markers;
    for (const auto marker :
         elements_of(package["resolution-markers"] ? package["resolution-markers"] : package["markers"])) {
        if (marker.is_string()) markers.push_back("(" + marker.value_or(std::string()) + ")");
    }
    demand.marker = join(markers, " or ");
    return demand;
}

}  // namespace

/// A lock can have several PyTorches, for other systems or for extras. Each is an option, with its own companions.
std::vector<Recipe> read_lock(ProjectReader& reader, const std::string& file) {
    const auto document = parse_toml(file, reader.text_of(file));
    std::vector<Demand> torches;
    InstallStep rest{.tool = InstallStep::Tool::lock, .without_dependencies = true};
    for (const auto package : elements_of(document["package"])) {
        auto demand = locked(file, package);
        if (!demand) continue;
        reader.allowance.spend(*demand);
        (demand->name == "torch" ? torches : rest.demands).push_back(std::move(*demand));
    }
    reader.included.insert(path::normal(path::join(path::parent(file), "pyproject.toml")));
    if (torches.empty()) return {{.kind = Recipe::Kind::lock, .file = file, .steps = {rest}}};
    std::vector<Recipe> recipes;
    for (const auto& torch : torches) {
        reader.allowance.spend(rest);
        InstallStep step = rest;
        std::erase_if(step.demands,
                      [&](const Demand& other) { return torches.size() > 1 && is_torch_companion(other.name); });
        step.demands.insert(step.demands.begin(), torch);
        recipes.push_back({.kind = Recipe::Kind::lock,
                           .file = file,
                           .part = torches.size() > 1 ? torch.written.text : "",
                           .is_option = torches.size() > 1,
                           .steps = {step}});
    }
    return recipes;
}

}  // namespace cuwhy::project
