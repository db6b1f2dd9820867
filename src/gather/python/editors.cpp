#include "gather/python/editors.h"

#include <nlohmann/json.hpp>

#include "base/path.h"
#include "base/text.h"
#include "gather/python/installation.h"
#include "gather/python/interpreter.h"
#include "gather/python/places.h"
#include "model/variables.h"

namespace cuwhy::gather {
namespace {

/// Fills in each `${NAME}`, or with `marker` each `${env:NAME}`. One that is not set stays as it is.
std::string with_variables(const Host& host, std::string_view text, std::string_view marker = "${") {
    std::string result;
    for (; contains(after(text, marker), "}"); text = after(after(text, marker), "}")) {
        const std::string name(before(after(text, marker), "}"));
        result.append(before(text, marker)).append(host.variable(name).value_or(std::string(marker) + name + "}"));
    }
    return result.append(text);
}

/// The file may have comments and commas left over, so only the one string is parsed.
std::string setting_in(std::string_view settings, const std::string& key) {
    for (const auto line : words(settings, "\r\n")) {
        if (trim(line).starts_with("//")) continue;
        const auto quoted = before(after(after(line, '"' + key + '"'), "\""), "\"");
        const auto value = nlohmann::json::parse('"' + std::string(quoted) + '"', nullptr, false);
        if (!quoted.empty() && value.is_string()) return value.get<std::string>();
    }
    return "";
}

std::string text_in(const nlohmann::json& value) { return value.is_string() ? value.get<std::string>() : ""; }

/// Jupyter starts a bare `python` with its own interpreter, which is that of the prefix that has the kernel.
std::optional<std::string> interpreter_of_kernel(const Host& host, const std::string& program,
                                                 const std::string& prefix) {
    if (path::is_bare_name(program) && program.starts_with("python")) {
        if (auto own = prefix.empty() ? std::nullopt : interpreter_in(host, prefix)) return own;
    }
    const auto programs = host.programs(program);
    auto executable = programs.empty() ? std::nullopt : behind_pyenv_shim(host, programs.front());
    return executable && is_interpreter(host, *executable) ? executable : std::nullopt;
}

void read_kernel(const Host& host, const std::string& folder, const std::string& prefix, FoundPythons& found,
                 std::vector<Unknown>& unread) {
    const auto file = path::join(folder, "kernel.json");
    if (!host.exists(file)) return;
    auto kernel = nlohmann::json::parse(host.text_of(file), nullptr, false);
    if (!kernel.is_object() || !kernel["argv"].is_array()) {
        unread.push_back({"environments", trouble_with(file, msg("the file is cut short or damaged"))});
        return;
    }
    const auto program = text_in(kernel["argv"][0]);
    const auto executable = interpreter_of_kernel(host, program, prefix);
    if (!executable) {
        if (lower(text_in(kernel["language"])) == "python")
            unread.push_back({"environments",
                              msg("the Jupyter kernel {name} starts {program}, which is gone or is not Python itself",
                                  {{"name", path::filename(folder)}, {"program", program}})});
        return;
    }
    FoundPython python{*executable, {"Jupyter: " + path::filename(folder)}};
    for (const auto name : kernel["env"].is_object() ? kept_variables() : std::vector<std::string_view>{}) {
        if (const auto& value = kernel["env"][std::string(name)]; value.is_string())
            python.variables.emplace(name, with_variables(host, text_in(value)));
    }
    found.push_back(std::move(python));
}

}  // namespace

std::optional<std::string> choice_of_vs_code(const Host& host, const std::string& folder) {
    const auto settings = host.text_of(path::join(folder, ".vscode/settings.json"));
    auto named = setting_in(settings, "python.defaultInterpreterPath");
    if (named.empty()) named = setting_in(settings, "python.pythonPath");
    if (named.empty()) return std::nullopt;
    if (named.starts_with('~')) named.replace(0, 1, host.home());
    named = replace_all(replace_all(named, "${workspaceFolder}", folder), "${userHome}", host.home());
    named = path::normal(path::join(folder, with_variables(host, named, "${env:")));
    if (host.is_folder(named)) return interpreter_in(host, named);
    return host.exists(named) ? std::optional(named) : std::nullopt;
}

FoundPythons jupyter_kernels(const Host& host, const std::vector<std::string>& prefixes, std::vector<Unknown>& unread) {
    auto shared = host.folders_in("JUPYTER_PATH");
    const auto named = host.variable("JUPYTER_DATA_DIR");
    append(shared, named ? std::vector{*named} : data_folders(host, "jupyter"));
    append(shared, host.is_windows() ? std::vector<std::string>{"C:\\ProgramData\\jupyter"}
                                     : std::vector<std::string>{"/usr/local/share/jupyter", "/usr/share/jupyter"});
    FoundPythons found;
    const auto read_all = [&](const std::string& data, const std::string& prefix) {
        for (const auto& folder : host.entries(path::join(data, "kernels")))
            read_kernel(host, folder, prefix, found, unread);
    };
    for (const auto& data : shared) read_all(data, "");
    for (const auto& prefix : prefixes) {
        if (const auto data = path::join(prefix, "share/jupyter"); !includes(shared, data)) read_all(data, prefix);
    }
    return found;
}

}  // namespace cuwhy::gather
