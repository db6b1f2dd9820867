#include "gather/python/project.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

std::optional<std::string> nearest_folder_with(const Host& host, std::string_view file) {
    for (auto folder = host.working_folder();; folder = path::parent(folder)) {
        if (host.exists(path::join(folder, file))) return folder;
        if (path::is_top(folder)) return std::nullopt;
    }
}

Project project_at(const Host& host, Project::Tool tool, const std::string& folder) {
    Project project{tool, folder, {}, host.variable("UV_DEFAULT_INDEX").has_value()};
    const auto text = host.text_of(path::join(folder, "pyproject.toml"));
    constexpr std::string_view kIndexTable = "[[tool.uv.index]]";
    for (std::string_view rest = text; contains(rest, kIndexTable);) {
        rest = after(rest, kIndexTable);
        if (const auto name = value_of(before(rest, "\n["), "name", '=')) {
            project.indexes.emplace_back(trim(before(*name, "#"), "\"' "));
        }
    }
    return project;
}

}  // namespace

std::optional<Project> find_project(const Host& host, const std::string& prefix) {
    using Tool = Project::Tool;
    const auto parent = path::parent(prefix);
    if (path::filename(parent) == "envs" && path::filename(path::parent(parent)) == ".pixi")
        return project_at(host, Tool::pixi, path::parent(path::parent(parent)));
    if (path::filename(prefix) == ".venv" && host.exists(path::join(parent, "pyproject.toml"))) {
        if (host.exists(path::join(parent, "uv.lock"))) return project_at(host, Tool::uv, parent);
        if (host.exists(path::join(parent, "poetry.lock"))) return project_at(host, Tool::poetry, parent);
    }
    // These two can keep the environment away from the project.
    if (const auto elsewhere = host.variable("UV_PROJECT_ENVIRONMENT")) {
        const auto folder = nearest_folder_with(host, "uv.lock");
        if (folder && path::is_same(path::normal(path::join(*folder, *elsewhere)), prefix))
            return project_at(host, Tool::uv, *folder);
    }
    if (contains(parent, "pypoetry") && path::filename(parent) == "virtualenvs") {
        if (const auto folder = nearest_folder_with(host, "poetry.lock"))
            return project_at(host, Tool::poetry, *folder);
    }
    return std::nullopt;
}

}  // namespace cuwhy::gather
