#include "gather/python/interpreter.h"

#include <array>

#include "base/child.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "gather/python/discovery.h"
#include "gather/python/installation.h"
#include "gather/python/windows.h"

namespace cuwhy::gather {
namespace {

constexpr size_t kLongestShim = 2048;
constexpr auto kWrapperPatience = std::chrono::seconds(5);

std::optional<std::string> pyenv_root_of(const Host& host, const std::string& program) {
    if (path::filename(path::parent(program)) != "shims") return std::nullopt;
    if (auto root = path::parent(path::parent(program)); path::filename(root) == "pyenv-win") return root;
    const auto script = host.start_of(program, kLongestShim);
    const auto root = value_of(script, "export PYENV_ROOT", '=');
    return root ? std::optional<std::string>(trim(*root, "\"'")) : std::nullopt;
}

/// As pyenv chooses: the variable, then the nearest .python-version, then its own file.
std::vector<std::string> pyenv_versions(const Host& host, const std::string& root) {
    std::string chosen = replace_all(host.variable("PYENV_VERSION").value_or(""), ":", "\n");
    for (auto folder = host.absolute(host.variable("PYENV_DIR").value_or(".")); chosen.empty();
         folder = path::parent(folder)) {
        chosen = host.text_of(path::join(folder, ".python-version"));
        if (path::is_top(folder)) break;
    }
    if (chosen.empty()) chosen = host.text_of(path::join(root, "version"));

    std::vector<std::string> versions;
    for (const auto line : words(chosen, "\r\n")) {
        const auto fields = words(line);
        if (!fields.empty() && !fields.front().starts_with('#')) versions.emplace_back(fields.front());
    }
    return versions;
}

/// `3.11` means the newest 3.11.x that is installed.
std::string pyenv_folder(const Host& host, const std::string& root, const std::string& name) {
    auto folder = path::join(path::join(root, "versions"), name);
    if (host.is_folder(folder)) return folder;
    Version newest;
    for (const auto& candidate : host.entries(path::join(root, "versions"), name + ".")) {
        const auto version = Version::parse_plain(path::filename(candidate));
        if (!version || *version < newest) continue;
        newest = *version;
        folder = candidate;
    }
    return folder;
}

/// The last resort for a wrapper that is not known here, such as asdf's or mise's. `-S` keeps it from running any
/// start-up file of the environment.
Fact<std::string> ask_wrapper(const Host& host, const std::string& wrapper) {
    const auto unknown = [&](Message why) { return Fact<std::string>::unknown(trouble_with(wrapper, std::move(why))); };
    if (!host.is_live()) return unknown(msg("it is a wrapper, and nothing under --root is run"));
    auto child = Child::run({wrapper, "-S", "-c", "import sys; sys.stdout.write('\\nexecutable=' + sys.executable)"});
    if (!child.wait_until(Clock::now() + kWrapperPatience)) return unknown(msg("it did not answer in 5 seconds"));
    const std::string executable(value_of(child.output(), "executable", '=').value_or(""));
    if (!path::is_absolute(executable) || !host.exists(executable))
        return unknown(msg("it is not a Python interpreter"));
    return {executable, wrapper};
}

/// `py`, and the aliases that open the Store or install a Python when they are run.
bool is_windows_launcher(const Host& host, const std::string& program) {
    return host.is_windows() && !is_interpreter(host, program) &&
           (lower(path::filename(program)) == "py.exe" || contains(lower(program), "\\microsoft\\windowsapps\\"));
}

/// What `py` starts.
Fact<std::string> launchers_choice(const Host& host) {
    const auto venv = host.variable("VIRTUAL_ENV");
    if (const auto executable = venv ? interpreter_in(host, *venv) : std::nullopt) return {*executable, "py"};
    const auto registered = registered_pythons(host);
    return registered.empty() ? Fact<std::string>::absent() : Fact(registered.front(), "py");
}

Fact<std::string> unwrap(const Host& host, const std::string& program) {
    if (is_windows_launcher(host, program)) return launchers_choice(host);
    const auto executable = behind_pyenv_shim(host, program);
    if (!executable)
        return Fact<std::string>::unknown(
            trouble_with(program, msg("pyenv has no such program in the version that it selects")));
    if (is_interpreter(host, *executable)) return {*executable, program};
    return ask_wrapper(host, *executable);
}

Fact<std::string> named_environment(const Host& host, const std::string& named) {
    const auto listing = host.list(named);
    if (listing.is_unknown()) throw InputError(listing.why());
    if (!listing) throw InputError(msg("--env: there is no folder {path}", {{"path", named}}));
    const auto folder = host.absolute(named);
    if (const auto executable = interpreter_in(host, folder)) return {*executable, "--env"};
    if (const auto own = pythons_of_project(host, folder); !own.empty()) return {own.front().executable, "--env"};
    std::vector<Unknown> unread;
    std::vector<std::string> below;
    for (auto& found : pythons_below(host, folder, unread)) below.push_back(std::move(found.executable));
    if (below.size() == 1) return {below.front(), "--env"};
    if (!below.empty())
        throw InputError(msg("{path} has several Pythons. Name one with --python:", {{"path", named}}), below);
    throw InputError(msg("{path} is not a Python environment: it has no {file}",
                         {{"path", named}, {"file", host.is_windows() ? "python.exe" : "bin/python"}}));
}

Fact<std::string> named_interpreter(const Host& host, const std::string& named) {
    const auto on_path = host.programs(named);
    const auto program = on_path.empty() ? host.absolute(named) : on_path.front();
    const auto kind = host.kind(program);
    if (kind.is_unknown()) throw InputError(kind.why());
    if (!kind || named.empty()) throw InputError(msg("--python: there is no program \"{path}\"", {{"path", named}}));
    if (*kind == FileKind::folder) return named_environment(host, named);
    auto executable = unwrap(host, program);
    if (!executable)
        throw InputError(executable.is_absent() ? trouble_with(program, msg("it is not a Python interpreter"))
                                                : executable.why());
    return {*executable, "--python"};
}

}  // namespace

std::optional<std::string> behind_pyenv_shim(const Host& host, const std::string& program) {
    const auto root = pyenv_root_of(host, program);
    if (!root) return program;
    const auto name =
        host.is_windows() ? replace_all(path::filename(program), ".bat", ".exe") : path::filename(program);
    const auto outside_pyenv = [&]() -> std::optional<std::string> {
        const auto programs = host.programs(name);
        const auto found =
            std::ranges::find_if(programs, [&](const auto& other) { return !pyenv_root_of(host, other); });
        return found == programs.end() ? std::nullopt : std::optional(*found);
    };
    for (const auto& version : pyenv_versions(host, *root)) {
        const auto candidate = version == "system" ? outside_pyenv()
                                                   : path::join(pyenv_folder(host, *root, version),
                                                                (host.is_windows() ? "" : "bin/") + name);
        if (candidate && host.exists(*candidate)) return candidate;
    }
    return outside_pyenv();
}

std::optional<std::string> interpreter_of_script(const Host& host, const std::string& script) {
    // pip.exe and torchrun.exe are launchers in the Scripts folder of their environment.
    if (host.is_windows())
        return lower(path::filename(path::parent(script))) == "scripts"
                   ? interpreter_in(host, path::parent(path::parent(script)))
                   : std::nullopt;
    const auto start = host.start_of(script, 1024);
    if (!start.starts_with("#!")) return std::nullopt;
    const auto line = words(before(std::string_view(start).substr(2), "\n"));
    const auto exec = trim(before(after(start, "'''exec' "), " \"$0\""), "\"'");
    std::string program(line.empty() ? "" : line.front());
    if (!exec.empty()) program = contains(exec, "$(") ? path::join(path::parent(script), "python") : std::string(exec);
    if (program.ends_with("/env") && line.size() > 1) {
        const auto found = host.programs(line[1]);
        program = found.empty() ? "" : behind_pyenv_shim(host, found.front()).value_or("");
    }
    return is_interpreter(host, program) && host.exists(program) ? std::optional(program) : std::nullopt;
}

std::optional<std::string> interpreter_of_command(const Host& host, const std::string& program) {
    const auto on_path = host.programs(program);
    const auto real = on_path.empty() ? std::nullopt : behind_pyenv_shim(host, on_path.front());
    if (!real) return std::nullopt;
    if (is_windows_launcher(host, *real)) return launchers_choice(host).value();
    return is_interpreter(host, *real) ? real : interpreter_of_script(host, *real);
}

std::optional<std::string> interpreter_in(const Host& host, const std::string& prefix) {
    for (const auto* name :
         host.is_windows() ? std::array{"Scripts/python.exe", "python.exe"} : std::array{"bin/python", "bin/python3"}) {
        // A venv whose base interpreter is elsewhere still tells which packages it has.
        auto executable = path::join(prefix, name);
        if (host.exists(executable) || host.link_target(executable)) return executable;
    }
    return std::nullopt;
}

Fact<std::string> find_interpreter(const Host& host, const PythonChoice& choice) {
    if (choice.found) return {*choice.found, "--python"};
    if (choice.environment) return named_environment(host, *choice.environment);
    if (choice.executable) return named_interpreter(host, *choice.executable);
    if (const auto named = host.variable("CUWHY_PYTHON").value_or(""); !named.empty())
        return {*named_interpreter(host, named), "CUWHY_PYTHON"};
    const bool is_activated =
        host.variable("VIRTUAL_ENV") || host.variable("CONDA_DEFAULT_ENV").value_or("base") != "base";
    if (const auto portable = host.is_windows() && !is_activated ? portable_python(host) : std::nullopt)
        return {*portable, *portable};
    auto executable = Fact<std::string>::absent();
    for (const auto* name : {"python", "python3"}) {
        const auto programs = host.programs(name);
        if (!executable && !programs.empty()) executable = unwrap(host, programs.front());
    }
    return executable.is_absent() && host.is_windows() ? launchers_choice(host) : executable;
}

}  // namespace cuwhy::gather
