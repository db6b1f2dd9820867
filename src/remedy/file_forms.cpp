#include "remedy/file_forms.h"

#include "base/text.h"
#include "remedy/addresses.h"
#include "remedy/install_fix.h"

namespace cuwhy::remedy {
namespace {

std::string in_quotes(const std::string& text) { return "\"" + text + "\""; }

Words requirements_file(const Order& order, const WheelPlan& plan, const Preferences& preferences) {
    Words lines;
    if (!preferences.pypi_index.empty()) lines.push_back("--index-url " + preferences.pypi_index);
    // The tags keep pip from taking PyPI's build.
    if (!plan.index_url.empty()) lines.push_back("--extra-index-url " + plan.index_url);
    if (!plan.link_page.empty()) lines.push_back("--find-links " + plan.link_page);
    append(lines, plan.requirements);
    for (const auto& extra : order.extras) {
        if (!extra.feed.empty())
            append(lines, {"--extra-index-url " + extra.feed, "--only-binary " + extra.install.package});
        add_once(lines, extra.from_source ? "# afterwards: pip install " + extra.requirement + " --no-build-isolation"
                                          : extra.requirement);
        if (extra.from_source) append(lines, build_requirements());
    }
    return lines;
}

Words pyproject_file(const Order& order, const WheelPlan& plan, const Preferences& preferences) {
    Words requirements = plan.requirements;
    Words sources;
    Words tables;
    const auto add_index = [&](const std::string& name, const std::string& url, const char* kind) {
        append(tables, {"", "[[tool.uv.index]]", "name = " + in_quotes(name), "url = " + in_quotes(url), kind});
    };
    if (const auto& address = plan.index_url.empty() ? plan.link_page : plan.index_url; !address.empty()) {
        const auto name = "pytorch-" + order.build->variant;
        for (const auto& item : order.packages)
            sources.push_back(item.package + " = { index = " + in_quotes(name) + " }");
        add_index(name, address, "explicit = true");
        if (plan.index_url.empty()) tables.emplace_back("format = \"flat\"");
    }
    for (const auto& extra : order.extras) {
        const auto& name = extra.install.package;
        add_once(requirements, extra.requirement);
        if (!extra.feed.empty()) sources.push_back(name + " = { index = " + in_quotes(name) + " }");
        if (!extra.feed.empty()) add_index(name, extra.feed, "explicit = true");
        if (extra.from_source) append(requirements, build_requirements());
        if (extra.from_source)
            tables.insert(tables.begin(), {"", "[tool.uv]", "no-build-isolation-package = [" + in_quotes(name) + "]"});
    }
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

Fix lines_for(const Order& order, const Situation& situation, const Preferences& preferences) {
    // The file is for a new environment, whatever is installed here.
    Facts empty = situation.facts;
    empty.python = {{.version = situation.facts.python.value_or().version}, ""};
    empty.packages = {{}, ""};
    const Situation fresh(empty, situation.catalog);
    Preferences by_pip = preferences;
    by_pip.installer = Installer::pip;
    Fix commands = install_fix(order, std::nullopt, fresh, by_pip);
    use_addresses(commands, preferences);

    const bool has_mirror = preferences.torch_index != Preferences::kOfficialIndex;
    const auto plan =
        order.build == nullptr ? WheelPlan{} : plan_wheels(order, fresh, preferences.torch_index, has_mirror);
    Fix fix{.install = commands.install, .snippet = Snippet{"Dockerfile", dockerfile(commands.commands)}};
    if (preferences.form == Preferences::Form::requirements)
        fix.snippet = {"requirements.txt", requirements_file(order, plan, preferences)};
    if (preferences.form == Preferences::Form::pyproject)
        fix.snippet = {"pyproject.toml", pyproject_file(order, plan, preferences)};
    return fix;
}

}  // namespace cuwhy::remedy
