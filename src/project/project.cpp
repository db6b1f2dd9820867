#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"
#include "project/readers.h"

namespace cuwhy::project {
namespace {

/// In the order of reading: a file comes before those that it may take in.
enum class Kind : uint8_t { yaml, dockerfile, lock, pyproject, requirements };
using FoundFiles = std::vector<std::pair<Kind, std::string>>;

constexpr int kDeepest = 4;
constexpr size_t kMostFiles = 2000;
constexpr size_t kMostRecipes = 10'000;

std::optional<Kind> kind_by_name(const std::string& file) {
    const auto name = lower(path::filename(file));
    if (name == "pyproject.toml") return Kind::pyproject;
    if (name == "uv.lock" || name == "poetry.lock") return Kind::lock;
    if (name.ends_with(".yml") || name.ends_with(".yaml")) {
        const bool is_ours = contains(name, "compose") || name.starts_with("env") || contains(name, "environment") ||
                             name.starts_with("conda");
        return is_ours ? std::optional(Kind::yaml) : std::nullopt;
    }
    const bool is_other = std::ranges::any_of(
        std::array{".j2", ".jinja", ".jinja2", ".template", ".tmpl", ".in", ".md", ".dockerignore", ".sh", ".py"},
        [&](const char* ending) { return name.ends_with(ending); });
    if ((name.starts_with("dockerfile") || name.starts_with("containerfile") || name.ends_with(".dockerfile")) &&
        !is_other)
        return Kind::dockerfile;
    const bool is_named_so =
        contains(name, "requirements") || lower(path::filename(path::parent(file))) == "requirements";
    return is_named_so && (name.ends_with(".txt") || name.ends_with(".in")) ? std::optional(Kind::requirements)
                                                                            : std::nullopt;
}

/// A file that the user names may be called anything.
Kind kind_of(ProjectReader& reader, const std::string& file) {
    if (const auto kind = kind_by_name(file)) return *kind;
    const auto name = lower(file);
    if (name.ends_with(".yml") || name.ends_with(".yaml")) return Kind::yaml;
    if (name.ends_with(".toml")) return Kind::pyproject;
    if (name.ends_with(".lock") && contains(reader.text_of(file), "[[package]]")) return Kind::lock;
    return contains("\n" + reader.text_of(file), "\nFROM ") ? Kind::dockerfile : Kind::requirements;
}

/// `Dockerfile.gpu` is one, and `dockerfile.go` is a program that deals with them. Only the content tells.
bool only_sounds_like_dockerfile(const Files& tree, const std::string& file) {
    const auto name = lower(path::filename(file));
    if (name.ends_with("dockerfile") || name == "containerfile") return false;
    const auto text = tree.text_of(file);
    for (const auto line : words(text, "\r\n")) {
        const auto said = words(line, " \t\\");
        if (!said.empty() && !said.front().starts_with('#'))
            return !includes(std::array{"from", "arg"}, lower(said.front()));
    }
    return !text.empty();
}

void find_files(ProjectReader& reader, const std::string& folder, int depth, FoundFiles& files) {
    const Files& tree = *reader.tree;
    const auto names = tree.list(folder);
    if (names.is_unknown() && depth == 0) throw InputError(names.why());
    if (names.is_unknown()) reader.found.unread.push_back({"files", names.why()});
    const auto& listed = names.value_or();
    const bool is_an_environment = includes(listed, "pyvenv.cfg") || includes(listed, "conda-meta");
    for (const auto& name : is_an_environment&& depth > 0 ? std::vector<std::string>{} : listed) {
        const auto entry = folder == "." ? name : path::join(folder, name);
        if (!tree.is_folder(entry)) {
            const auto kind = kind_by_name(entry);
            if (kind && tree.exists(entry) && (kind != Kind::dockerfile || !only_sounds_like_dockerfile(tree, entry)))
                files.emplace_back(*kind, entry);
            continue;
        }
        const bool is_foreign =
            (name.starts_with('.') && name != ".devcontainer") || name == "node_modules" || name == "site-packages";
        if (!is_foreign && depth < kDeepest && !tree.is_link(entry)) find_files(reader, entry, depth + 1, files);
    }
    if (files.size() > kMostFiles)
        throw InputError(trouble_with(folder, msg("it has more than 2000 project files. Name one project")));
}

std::vector<Recipe> read_file(ProjectReader& reader, Kind kind, const std::string& file) {
    switch (kind) {
        case Kind::yaml: return read_yaml(reader, file);
        case Kind::dockerfile: return read_dockerfile(reader, {.file = file, .context = path::parent(file)});
        case Kind::lock: return read_lock(reader, file);
        case Kind::pyproject: return read_pyproject(reader, file);
        default: return read_requirements(reader, file);
    }
}

std::optional<Version> pinned_python(const Files& tree, const std::string& file) {
    const auto version = Version::parse_leading(trim(tree.text_of(path::join(path::parent(file), ".python-version"))));
    return version && version->size() > 1 ? version : std::nullopt;
}

void take_recipes(ProjectReader& reader, Kind kind, const std::string& file) {
    const auto python = pinned_python(*reader.tree, file);
    for (auto& recipe : read_file(reader, kind, file)) {
        for (const auto& step : recipe.steps) limit_requirements(file, step);
        if (!recipe.python && recipe.kind < Recipe::Kind::conda) recipe.python = python;
        reader.found.recipes.push_back(std::move(recipe));
    }
    if (reader.found.recipes.size() > kMostRecipes)
        throw InputError(trouble_with(file, msg("the project has more than 10,000 extras, stages and services")));
}

}  // namespace

std::string ProjectReader::text_of(const std::string& file) {
    const auto content = tree->read(file);
    if (content.is_absent()) throw InputError(trouble_with(file, msg("there is no such file")));
    if (!content) throw InputError(content.why());
    auto text = replace_all(replace_all(decode_file(file, *content), "\r\n", "\n"), "\r", "\n");
    if (text.find('\0') != std::string::npos) throw InputError(trouble_with(file, msg("it is not a text file")));
    allowance.read(file, text);
    const auto lines = split(text, '\n');
    found.lines[file].assign(lines.begin(), lines.end());
    return text;
}

void ProjectReader::note_unknown(const Location& place, Message why) {
    allowance.spend(8 * Allowance::kPiece + place.file.size() + render(why).size());
    found.unread.push_back({"files", at_line(place, std::move(why))});
}

ProjectFiles read_project(const Files& tree, std::vector<std::string> paths) {
    if (paths.empty()) paths = {"."};
    ProjectReader reader(tree);
    FoundFiles files;
    for (const auto& named : paths) {
        const auto path = path::normal(named).empty() ? "." : path::normal(named);
        const size_t count = files.size();
        if (tree.is_folder(path)) {
            find_files(reader, path, 0, files);
        } else {
            files.emplace_back(kind_of(reader, path), path);
        }
        if (files.size() == count)
            throw InputError(
                trouble_with(named, msg("it has no requirements, project, lock, conda, Docker or Compose file")));
    }
    // The top of the project comes first, since its settings count.
    std::ranges::stable_sort(
        files, {}, [](const auto& file) { return std::pair(file.first, std::ranges::count(file.second, '/')); });
    std::set<std::string> seen;
    for (const auto& [kind, file] : files) {
        if (!seen.insert(file).second) continue;
        const auto beside = path::normal(path::join(path::parent(file), "pyproject.toml"));
        if (!reader.found.settings.place && kind != Kind::pyproject &&
            path::parent(file) == path::parent(paths.front()) && tree.exists(beside))
            read_pyproject(reader, beside);
        if (reader.included.contains(file) && kind != Kind::pyproject) continue;
        take_recipes(reader, kind, file);
    }
    std::erase_if(reader.found.recipes, [&](const Recipe& recipe) {
        return recipe.kind <= Recipe::Kind::pyproject && reader.included.contains(recipe.file);
    });
    return std::move(reader.found);
}

}  // namespace cuwhy::project
