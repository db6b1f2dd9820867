#include <nlohmann/json.hpp>

#include "base/path.h"
#include "base/text.h"
#include "gather/containers/documents.h"
#include "gather/containers/engines.h"
#include "model/json_scan.h"
#include "model/syntax.h"

namespace cuwhy::gather {
namespace {

using Form = ContainerEngine::Form;
using JsonValue = nlohmann::json;

constexpr const char* kDaemonFile = "/etc/docker/daemon.json";
constexpr const char* kSnapProgram = "/snap/bin/docker";

/// Docker takes an empty file for an empty object.
JsonValue parse_object(const std::string& file, std::string_view text) {
    if (trim(text).empty()) return JsonValue::object();
    measure_json(text);
    try {
        auto parsed = JsonValue::parse(text);
        if (parsed.is_object()) return parsed;
    } catch (const JsonValue::parse_error& error) {
        const auto line = std::ranges::count(text.substr(0, error.byte - 1), '\n') + 1;
        throw_syntax_error({file, static_cast<int>(line)}, msg("it has a syntax error"));
    } catch (const JsonValue::out_of_range&) {
        throw InputError(msg("it has a syntax error"));
    }
    throw InputError(msg("it has a syntax error"));
}

const JsonValue& at(const JsonValue& object, const char* key) {
    static const JsonValue none;
    const auto found = object.find(key);
    return found == object.end() ? none : *found;
}

std::string text_in(const JsonValue& value) { return value.is_string() ? value.get<std::string>() : ""; }

EngineSettings daemon_settings(const Host& host, const JsonValue& daemon) {
    const auto& runtime = at(at(daemon, "runtimes"), "nvidia");
    const auto program = text_in(at(runtime, "path"));
    EngineSettings settings{.has_nvidia_runtime = runtime.is_object(),
                            .lacks_runtime_program = !program.empty() && find_system_program(host, program).empty(),
                            .nvidia_is_default = text_in(at(daemon, "default-runtime")) == "nvidia",
                            .has_own_spec_folders = daemon.contains("cdi-spec-dirs"),
                            .uses_selinux = at(daemon, "selinux-enabled") == true};
    if (const auto& cdi = at(at(daemon, "features"), "cdi"); cdi.is_boolean()) settings.uses_cdi = cdi.get<bool>();
    for (const auto& option : at(daemon, "exec-opts")) {
        if (text_in(option).starts_with("native.cgroupdriver="))
            settings.uses_systemd_cgroups = text_in(option).ends_with("systemd");
    }
    return settings;
}

/// A tree has no variables. Where one user alone has settings for Docker, those are meant.
std::string docker_users_home(const Host& host) {
    if (!host.home().empty()) return host.home();
    auto homes = host.entries("/home");
    homes.emplace_back("/root");
    std::erase_if(homes, [&](const std::string& home) {
        return std::ranges::none_of(
            std::array{".docker/config.json", ".config/docker", ".config/systemd/user/docker.service"},
            [&](const char* name) { return host.exists(path::join(home, name)); });
    });
    if (homes.size() > 1) std::erase(homes, "/root");
    return homes.size() == 1 ? homes.front() : "/root";
}

/// The client's file holds logins. Only this one key is taken from it.
Fact<std::string> current_context(const Host& host, const std::string& home) {
    if (const auto named = host.variable("DOCKER_CONTEXT").value_or(""); !named.empty())
        return {named, "DOCKER_CONTEXT"};
    const auto file = path::join(host.variable("DOCKER_CONFIG").value_or(path::join(home, ".docker")), "config.json");
    return read_document(
        host, file, [&](const std::string& text) { return text_in(at(parse_object(file, text), "currentContext")); });
}

/// Nothing for the system's own engine.
std::optional<Form> form_chosen(std::string_view address, std::string_view context) {
    if (!address.empty()) {
        if (!address.starts_with("unix://")) return Form::elsewhere;
        if (contains(address, "/.docker/desktop/")) return Form::desktop;
        if (contains(address, "/run/user/") && address.ends_with("/docker.sock")) return Form::rootless;
        return address.ends_with("/run/docker.sock") ? std::nullopt : std::optional(Form::elsewhere);
    }
    if (context.empty() || context == "default") return std::nullopt;
    if (context == "desktop-linux") return Form::desktop;
    return context == "rootless" ? Form::rootless : Form::elsewhere;
}

Form form_installed(const Host& host, const std::string& program, const std::string& own_folder) {
    if (host.is_windows() || contains(host.link_target(program).value_or(""), "docker-desktop") ||
        program.starts_with("/mnt/"))
        return Form::desktop;
    if (program == kSnapProgram) return Form::snap;
    const bool has_own_daemon = host.exists(path::join(own_folder, "docker/daemon.json")) ||
                                host.exists(path::join(own_folder, "systemd/user/docker.service"));
    // Without a context or an address, the client takes the system's socket where there is one.
    const bool has_socket = host.exists("/var/run/docker.sock") || host.exists("/run/docker.sock");
    if (has_own_daemon && !has_socket) return Form::rootless;
    const bool is_only_a_client =
        host.is_live() && !has_socket && !host.exists(kDaemonFile) && find_system_program(host, "dockerd").empty();
    return is_only_a_client ? Form::elsewhere : Form::plain;
}

bool stands_for_podman(const Host& host, const std::string& program) {
    constexpr size_t kScript = 1024;
    const auto start = host.start_of(program, kScript);
    return contains(host.link_target(program).value_or(""), "podman") ||
           (start.starts_with("#!") && contains(start, "podman"));
}

}  // namespace

std::optional<ContainerEngine> read_docker(const Host& host, const SystemPackages& packages) {
    // Beside another Docker, the snap's daemon takes the same socket.
    const bool has_snap = host.exists(kSnapProgram) || host.link_target(kSnapProgram);
    auto program = has_snap ? kSnapProgram : find_system_program(host, "docker");
    if (program.empty()) program = find_system_program(host, "dockerd");
    if (program.empty() || stands_for_podman(host, program)) return std::nullopt;

    const auto home = docker_users_home(host);
    const auto own_folder = host.variable("XDG_CONFIG_HOME").value_or(path::join(home, ".config"));
    const auto context = current_context(host, home);
    const auto chosen = form_chosen(host.variable("DOCKER_HOST").value_or(""), context.value_or());
    ContainerEngine docker{.form = chosen.value_or(form_installed(host, program, own_folder)), .program = program};
    if (docker.form == Form::desktop || docker.form == Form::elsewhere) return docker;

    docker.version = packages.version_of(program, {"docker-ce", "docker.io", "moby-engine", "docker"});
    std::string file = docker.form == Form::snap ? "/var/snap/docker/current/config/daemon.json" : kDaemonFile;
    if (docker.form == Form::rootless) file = path::join(own_folder, "docker/daemon.json");
    docker.settings = read_document(
        host, file, [&](const std::string& text) { return daemon_settings(host, parse_object(file, text)); });
    // A fix must name the user's own file, even if it is yet to be made.
    if (docker.form == Form::rootless && docker.settings.is_absent()) docker.settings = {{}, file};
    // It is then not known which daemon's settings count.
    if (context.is_unknown()) docker.settings = Fact<EngineSettings>::unknown(context.why());
    return docker;
}

}  // namespace cuwhy::gather
