#include "remedy/file_forms.h"

#include "base/text.h"
#include "remedy/addresses.h"
#include "remedy/install_fix.h"

namespace cuwhy::remedy {
namespace {

std::string in_quotes(const std::string& text) { return "\"" + text + "\""; }

Words requirements_file(const std::vector<WheelBatch>& batches, const Preferences& preferences) {
    Words lines;
    if (!preferences.pypi_index.empty()) lines.push_back("--index-url " + preferences.pypi_index);
    for (const auto& batch : batches) {
        // The tags keep pip from taking PyPI's build.
        if (!batch.index_url.empty()) lines.push_back("--extra-index-url " + batch.index_url);
        if (!batch.link_page.empty()) lines.push_back("--find-links " + batch.link_page);
        if (batch.beside_pypi) lines.push_back("--only-binary " + batch.packages.front());
        for (const auto& line : batch.with_pins())
            add_once(lines, batch.from_source ? "# afterwards: pip install " + line + " --no-build-isolation" : line);
        append(lines, batch.build_requirements);
    }
    return lines;
}

Words pyproject_file(const std::vector<WheelBatch>& batches, const Preferences& preferences) {
    Words requirements;
    Words sources;
    Words tables;
    Words unisolated;
    const auto add_index = [&](const std::string& name, const std::string& url, const char* kind) {
        append(tables, {"", "[[tool.uv.index]]", "name = " + in_quotes(name), "url = " + in_quotes(url), kind});
    };
    for (const auto& batch : batches) {
        for (const auto& requirement : batch.with_pins()) add_once(requirements, requirement);
        append(requirements, batch.build_requirements);
        if (batch.from_source) unisolated.push_back(in_quotes(batch.packages.front()));
        if (batch.address().empty()) continue;
        for (const auto& name : batch.packages)
            sources.push_back(name + " = { index = " + in_quotes(batch.index_name) + " }");
        add_index(batch.index_name, batch.address(), "explicit = true");
        if (batch.index_url.empty()) tables.emplace_back("format = \"flat\"");
    }
    if (!unisolated.empty())
        tables.insert(tables.begin(),
                      {"", "[tool.uv]", "no-build-isolation-package = [" + join(unisolated, ", ") + "]"});
    if (!preferences.pypi_index.empty()) add_index("mirror", preferences.pypi_index, "default = true");
    Words lines{"[project]", "dependencies = ["};
    for (const auto& requirement : requirements) lines.push_back("    " + in_quotes(requirement) + ",");
    lines.emplace_back("]");
    if (!sources.empty()) append(lines, {"", "[tool.uv.sources]"});
    append(lines, sources);
    append(lines, tables);
    return lines;
}

/// The words are the catalog's and checked addresses, so plain quotes are enough.
Words dockerfile(const Commands& commands) {
    Words lines;
    for (const auto& command : commands) {
        lines.emplace_back("RUN");
        for (const auto& word : command.words) {
            lines.back() += " " + (word.find_first_of("<>[*") == std::string::npos ? word : in_quotes(word));
            if (word == "install") lines.back() += " --no-cache-dir";
        }
    }
    return lines;
}

}  // namespace

Fix lines_for(const Selection& selection, const Situation& situation, const Preferences& preferences) {
    // The file is for a new environment, whatever is installed here.
    Facts empty = situation.facts;
    empty.python = {{.version = situation.facts.python.value_or().version}, ""};
    empty.packages = {{}, ""};
    const Situation fresh(empty, situation.catalog);
    Preferences by_pip = preferences;
    by_pip.installer = Installer::pip;
    Fix commands = install_fix(selection, std::nullopt, fresh, by_pip);
    use_addresses(commands, preferences);

    const auto batches = batches_for(selection, fresh, preferences, false);
    Fix fix{.install = commands.install, .snippet = Snippet{"Dockerfile", dockerfile(commands.commands)}};
    if (preferences.form == Preferences::Form::requirements)
        fix.snippet = {"requirements.txt", requirements_file(batches, preferences)};
    if (preferences.form == Preferences::Form::pyproject)
        fix.snippet = {"pyproject.toml", pyproject_file(batches, preferences)};
    return fix;
}

}  // namespace cuwhy::remedy
