#include "lint/corrections.h"

#include "base/text.h"
#include "diagnose/evidence.h"

namespace cuwhy::lint {
namespace {

using catalog::Build;
using Tool = InstallStep::Tool;

class Editor {
public:
    explicit Editor(const Context& context) : files_(context.files) {}

    /// False when the text is not in its line as such, as when a variable has made it.
    bool replace(const Written& old, const std::string& text) {
        std::string& line = lines_at(old.place).back();
        const size_t at = find_word(line, old.text);
        if (at != std::string::npos) line.replace(at, old.text.size(), text);
        is_whole_ = is_whole_ && at != std::string::npos;
        return at != std::string::npos;
    }

    /// A line of its own in a list, or more words in a command.
    void add_beside(const Written& neighbour, const std::string& neighbour_now, const std::string& text) {
        auto& lines = lines_at(neighbour.place);
        std::string& line = lines.back();
        const size_t at = find_word(line, neighbour_now);
        const auto lead = line.substr(0, std::min(at, line.size()));
        if (at != std::string::npos && !neighbour.place.file.ends_with(".toml") && trim(lead, " \t-\"'").empty() &&
            !is_command_) {
            lines.insert(lines.end() - 1, std::string(before(before(lead, "\""), "'")) + text);
        } else if (at != std::string::npos && is_command_) {
            line.insert(std::min(line.find_first_of(" \t;", at + neighbour_now.size()), line.size()),
                        " " + (contains(text, "<") ? "\"" + text + "\"" : text));
        } else {
            is_whole_ = false;
        }
    }

    void give_up() { is_whole_ = false; }
    void is_in_a_command(bool yes) { is_command_ = yes; }
    [[nodiscard]] bool is_whole() const { return is_whole_; }

    [[nodiscard]] std::vector<Edit> edits() const {
        std::vector<Edit> list;
        for (const auto& [place, lines] : changed_) {
            if (lines != std::vector{original(place)}) list.push_back({place, lines});
        }
        return list;
    }

private:
    /// `torch` is not the start of `torchvision`, nor a part of an address.
    static size_t find_word(const std::string& line, const std::string& word) {
        const auto joins = [&](size_t at) {
            return at < line.size() && (is_alphanumeric(line[at]) || contains("._/", {&line[at], 1}));
        };
        size_t at = word.empty() ? std::string::npos : line.find(word);
        while (at != std::string::npos && (joins(at - 1) || joins(at + word.size()))) at = line.find(word, at + 1);
        return at;
    }

    [[nodiscard]] std::string original(const Location& place) const {
        const auto& lines = files_->lines.at(place.file);
        return place.line >= 1 && static_cast<size_t>(place.line) <= lines.size()
                   ? lines[static_cast<size_t>(place.line) - 1]
                   : "";
    }

    std::vector<std::string>& lines_at(const Location& place) {
        return changed_.try_emplace(place, std::vector{original(place)}).first->second;
    }

    const ProjectFiles* files_;
    std::map<Location, std::vector<std::string>> changed_;
    bool is_command_ = false;
    bool is_whole_ = true;
};

std::string spelled(const Demand& old, const InstallStep& step, const std::string& name, const std::string& version) {
    const bool is_only_a_version =
        step.tool == Tool::poetry && !lower(old.written.text).starts_with(old.name.substr(0, 3));
    if (is_only_a_version) return version;
    return name + (step.tool == Tool::conda ? "=" : "==") + version;
}

Fix finish(Fix fix, const Editor& editor, const InstallStep& step, const Context& context) {
    std::vector<std::string> wanted;
    wanted.reserve(fix.install.size());
    for (const auto& item : fix.install)
        wanted.push_back(item.package +
                         "==" + (item.variant.starts_with("cu1") ? item.tagged_version() : item.version));
    const bool is_a_project = step.tool == Tool::lock || context.recipe->kind == Recipe::Kind::pyproject;
    if (step.tool != Tool::lock) fix.edits = editor.edits();
    if (step.tool == Tool::lock) fix.remarks.push_back(msg("Change that in pyproject.toml, and lock again."));
    if (step.tool == Tool::lock || !editor.is_whole()) {
        const std::string form = step.tool == Tool::poetry ? "--installer poetry"
                                 : is_a_project            ? "--as pyproject"
                                                           : "--as requirements";
        fix.remarks.push_back(msg("This prints all that is needed, with the index: cuwhy pick {packages} {form}",
                                  {{"packages", join(wanted, " ")}, {"form", form}}));
    }
    const auto has_hashes = [](const Edit& edit) {
        return contains(edit.lines.back(), "--hash") ||
               (edit.lines.back().ends_with('\\') && !edit.lines.back().starts_with(' '));
    };
    if (context.recipe->kind == Recipe::Kind::requirements && std::ranges::any_of(fix.edits, has_hashes))
        fix.remarks.push_back(msg("The hashes must then be made again."));
    return fix;
}

/// The name and the version that go with this build. No version for a demand that can stay.
std::pair<std::string, std::string> in_place_of(const Demand& demand, const Build& build, const std::string& tag,
                                                bool is_conda, const catalog::Catalog& catalog) {
    const auto& name = demand.name;
    if (name == (is_conda ? "pytorch" : "torch")) return {name, build.version.text() + tag};
    // conda's package for CUDA has changed its name.
    if (is_conda && (name == "pytorch-cuda" || name == "cudatoolkit"))
        return {build.version >= Version{1, 13} ? "pytorch-cuda" : "cudatoolkit",
                build.cuda.value_or(Version{}).text()};
    const auto own = build.goes_with(name);
    const auto* package = catalog.package(name);
    if (!own || package == nullptr || (!package->is_companion() && !demand.range.pin())) return {};
    return {name, own->text() + (package->is_companion() && package->has_variants(*own) ? tag : "")};
}

void name_index(const Build& build, const Sources& sources, const Demand& lead, const std::string& lead_now,
                const Context& context, Editor& editor) {
    if (sources.have(build, build.variant)) return;
    const auto address = context.torch_index() + "/" + build.variant;
    const auto page = build.version >= Version{1, 10} ? address : context.torch_index();
    if (sources.pypi_hides_others) {
        editor.give_up();
    } else if (sources.torch_index) {
        editor.replace(*sources.torch_index,
                       replace_all(sources.torch_index->text, "/" + sources.variants.front(), "/" + build.variant));
    } else {
        editor.add_beside(
            lead.written, lead_now,
            build.on_index ? "--extra-index-url " + address : "--find-links " + page + "/torch_stable.html");
    }
}

}  // namespace

Fix ask_for(const Build& build, const InstallStep& step, const Context& context) {
    const bool is_conda = step.tool == Tool::conda;
    const Demand* torch = find_demand(step, is_conda ? "pytorch" : "torch");
    const auto is_bound = [&](const Demand& demand) { return binds_torch(demand, *context.catalog); };
    const Demand& lead = torch != nullptr ? *torch : *std::ranges::find_if(step.demands, is_bound);
    const Sources sources = Sources::of(step, lead, context);
    const bool had_tag = !lead.range.pin().value_or(Version{}).local().empty();
    const bool needs_tag = !is_conda && build.has_local_tag &&
                           (had_tag || !build.on_pypi || !sources.pypi || sources.torch_index || sources.all_variants);
    const auto tag = needs_tag ? "+" + build.variant : "";

    Fix fix{.summary = build.cuda ? msg("ask for PyTorch {version} for CUDA {cuda}",
                                        {{"version", build.version.text()}, {"cuda", build.cuda->text()}})
                                  : msg("ask for PyTorch {version} for the CPU", {{"version", build.version.text()}}),
            .install = {{"torch", build.version.text(), build.variant}}};
    Editor editor(context);
    editor.is_in_a_command(lead.written.place.file == context.recipe->file &&
                           context.recipe->kind == Recipe::Kind::dockerfile);
    std::string lead_now = lead.written.text;
    for (const auto& demand : step.demands) {
        const auto [name, version] = in_place_of(demand, build, tag, is_conda, *context.catalog);
        if (version.empty()) continue;
        if (is_torch_companion(name)) fix.install.push_back({name, std::string(before(version, "+")), build.variant});
        const auto text = spelled(demand, step, name, version);
        if (editor.replace(demand.written, text) && &demand == &lead) lead_now = text;
    }
    if (torch == nullptr) editor.add_beside(lead.written, lead_now, "torch==" + build.version.text() + tag);
    if (!is_conda && (needs_tag || !sources.have(build, "")))
        name_index(build, sources, lead, lead_now, context, editor);
    for (const auto& demand : step.demands) {
        const auto& rows = context.catalog->builds_of(demand.name);
        const auto* range = rows.empty() ? nullptr : rows.back().requirement_on("torch");
        if (range != nullptr && range->pin() && find_demand(step, demand.name) == &demand)
            fix.remarks.push_back(msg("{package} needs its exact PyTorch: \"cuwhy pick torch {package}\" gives a pair.",
                                      {{"package", demand.name}}));
    }
    return finish(std::move(fix), editor, step, context);
}

Fix ask_for(const remedy::Selection& selection, const Demand& old, const InstallStep& step, const Context& context) {
    const Build& build = selection.lead();
    const Install& install = selection.items.front().install;
    Fix fix{.summary = msg("ask for {framework} {version} for CUDA {cuda}",
                           {{"framework", build.package->product},
                            {"version", install.version},
                            {"cuda", build.cuda.value_or(Version{}).first(1).text()}}),
            .install = {install}};
    Editor editor(context);
    editor.is_in_a_command(old.written.place.file == context.recipe->file &&
                           context.recipe->kind == Recipe::Kind::dockerfile);
    const auto text = spelled(old, step, install.with_extra(), install.version);
    editor.replace(old.written, text);
    if (const Demand* part = find_demand(step, build.package->compiled_part))
        editor.replace(part->written, spelled(*part, step, part->name, install.version));
    for (const auto& pin : selection.items) {
        if (pin.build == nullptr) editor.add_beside(old.written, text, pin.requirement);
    }
    return finish(std::move(fix), editor, step, context);
}

Fix keep_pypi(const Written& index, const Context& context) {
    Editor editor(context);
    if (!editor.replace({"--index-url", index.place}, "--extra-index-url") &&
        !editor.replace({"--default-index", index.place}, "--index"))
        editor.replace({"-i", index.place}, "--extra-index-url");
    return {.summary = msg("name it beside PyPI, not in its place"),
            .remarks = {msg("Then give torch its tag, as in torch==2.9.0+cu126, or pip may take PyPI's.")},
            .edits = editor.edits()};
}

Fix other_image(const Image& image, const Version& cuda, const std::optional<Version>& torch, const Context& context) {
    const std::string name(before(image.written.text, "@"));
    const auto tag = name.substr(name.rfind(':') + 1);
    auto changed = torch ? torch->text() + "-cuda" + cuda.text() + "-cudnn" + (*torch >= Version{2, 4} ? "9" : "8") +
                               tag.substr(tag.rfind('-'))
                         : cuda.first(3).text() + tag.substr(leading_number(tag).size());
    Editor editor(context);
    changed.insert(0, name.substr(0, name.size() - tag.size()));
    const bool is_literal = editor.replace(image.written, changed);
    return {
        .summary = torch ? msg("use the image of PyTorch {version} for CUDA {cuda}",
                               {{"version", torch->text()}, {"cuda", cuda.text()}})
                         : msg("use an image for CUDA {ceiling} or older", {{"ceiling", cuda.text()}}),
        .remarks = {is_literal ? Message{}
                               : msg("Its name comes from variables. Set them to give {image}.", {{"image", changed}}),
                    msg("Not every tag exists, so look it up on Docker Hub.")},
        .edits = editor.edits()};
}

}  // namespace cuwhy::lint
