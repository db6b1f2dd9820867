#include "cli/session.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/language.h"
#include "cli/process.h"
#include "cli/snapshots.h"
#include "cli/suggest.h"
#include "cli/terminal.h"
#include "diagnose/cause.h"
#include "gather/site_catalog.h"
#include "model/redaction.h"

namespace cuwhy::cli {
namespace {

constexpr double kLongestTimeout = 3600;
constexpr size_t kNarrowest = 40;
constexpr size_t kWidest = 80;

std::optional<std::string> flag_or_variable(const std::optional<std::string>& flag, const Host& host,
                                            const char* name) {
    const auto variable = host.variable(name).value_or("");
    return flag || variable.empty() ? flag : variable;
}

/// A password may have signs that a shell acts on. Installers read them as well when they are escaped.
std::string with_login_escaped(const std::string& address) {
    const auto login = std::string(before(before(after(address, "://"), "/"), "@")) + "@";
    auto escaped = login;
    for (const auto& [sign, code] : {std::pair{"!", "%21"},
                                     {"$", "%24"},
                                     {"&", "%26"},
                                     {"'", "%27"},
                                     {"(", "%28"},
                                     {")", "%29"},
                                     {"*", "%2A"},
                                     {",", "%2C"},
                                     {";", "%3B"}})
        escaped = replace_all(escaped, sign, code);
    return replace_all(address, login, escaped);
}

/// It goes into commands and into a TOML string, so it must be one plain address.
std::string checked_index(const std::string& given) {
    const auto address = with_login_escaped(given);
    const bool has_scheme =
        address.starts_with("https://") || address.starts_with("http://") || address.starts_with("file://");
    const auto is_plain = [](char c) { return is_alphanumeric(c) || contains("-._~:/@%+=[]", {&c, 1}); };
    if (!has_scheme || !std::ranges::all_of(address, is_plain) || trim(after(address, "://"), "/").empty()) {
        throw InputError(msg("the index \"{address}\" is not an address like https://mirror.example/whl",
                             {{"address", Redaction()(address)}}));
    }
    return address.substr(0, address.find_last_not_of('/') + 1);
}

Installer installer_named(std::string_view name) {
    if (name == "uv") return Installer::uv;
    if (name == "conda") return Installer::conda;
    return name == "poetry" ? Installer::poetry : Installer::pip;
}

report::Shell shell_named(std::string_view name) {
    if (name == "fish") return report::Shell::fish;
    if (name == "powershell" || name == "pwsh") return report::Shell::powershell;
    return name == "cmd" ? report::Shell::cmd : report::Shell::posix;
}

/// The one that started cuwhy, which need not be the one that the user logs in with.
std::string shell_in_use(const Host& host, bool for_windows) {
    auto name = host.is_live() ? parent_program() : "";
    // Git's bash runs Windows programs too.
    if (for_windows) return host.is_windows() && (name == "cmd" || name == "bash") ? name : "powershell";
    if (includes(std::array{"bash", "zsh", "fish", "pwsh"}, name)) return name;
    return path::filename(host.variable("SHELL").value_or(""));
}

/// `name`; or, where the working folder has that, `name-2`.
std::string free_name(const Host& host, const std::string& name) {
    auto candidate = name;
    for (int number = 2; host.exists(candidate) || host.link_target(candidate); ++number)
        candidate = name + "-" + std::to_string(number);
    return candidate;
}

std::string formatted(const report::Report& report, const report::Style& style, const Options& options) {
    if (options.wants_json()) return report::as_json(report, style);
    if (options.format == "markdown") return report::as_markdown(report, style);
    return options.format == "html" ? report::as_html(report, style) : report::as_text(report, style);
}

}  // namespace

void require_known_cause(const std::string& id) {
    if (diagnose::find_cause(id) != nullptr) return;
    std::vector<std::string> known;
    for (const auto& cause : diagnose::all_causes()) known.emplace_back(cause.id);
    const auto similar = similar_words(id, known);
    if (!similar.empty()) throw InputError(msg("unknown cause \"{id}\". Is it one of these?", {{"id", id}}), similar);
    throw InputError(msg("unknown cause \"{id}\". \"cuwhy doc\" lists them", {{"id", id}}));
}

Session::Session(Options typed)
    : options_(std::move(typed)),
      tree_(options_.root ? tree_host(*live_, *options_.root,
                                      options_.python.environment.value_or(options_.python.executable.value_or("")))
                          : nullptr),
      catalog_(gather::load_catalog(*live_, flag_or_variable(options_.catalog, *live_, "CUWHY_CATALOG"))),
      supposed_(text::suppose(options_.suppose, catalog_)) {
    if (options_.python.executable && options_.python.environment)
        throw InputError(msg("give --python or --env, not both"));
    if (options_.from &&
        (options_.root || options_.program || options_.python.executable || options_.python.environment))
        throw InputError(
            msg("--from has a machine and a Python of its own, so it goes with none of --root, --python, --env and "
                "--program"));
    if (options_.installer) preferences_.installer = installer_named(*options_.installer);
    const auto take_address = [&](const std::optional<std::string>& flag, const char* variable, std::string& address) {
        if (const auto given = flag_or_variable(flag, *live_, variable)) address = checked_index(*given);
    };
    take_address(options_.torch_index, "CUWHY_TORCH_INDEX", preferences_.torch_index);
    take_address(options_.pypi_index, "CUWHY_PYPI_INDEX", preferences_.pypi_index);
    take_address(options_.llama_cpp_index, "CUWHY_LLAMA_CPP_INDEX", preferences_.llama_cpp_index);
    take_address(options_.conda_channel, "CUWHY_CONDA_CHANNEL", preferences_.conda_channel);
    for (auto* name : {&preferences_.download_folder, &preferences_.new_environment}) *name = free_name(*live_, *name);
    for (const auto& id : options_.ignored) require_known_cause(id);
    const bool timeout_is_sound = options_.timeout > 0 && options_.timeout <= kLongestTimeout;
    if (!timeout_is_sound) throw InputError(msg("--timeout must be more than 0 and at most 3600 seconds"));
}

gather::MachineRequest Session::request() const {
    return {
        .python = options_.python,
        .program = options_.program,
        .want_gpus = !supposed_.gpus,
        .want_build_tools = options_.build,
        .driver_timeout = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options_.timeout)),
        .on_slow_driver = [] { print(Stream::error, render(msg("waiting for the driver...")) + "\n"); }};
}

Facts Session::read_machine(const gather::MachineRequest& wanted) const {
    if (options_.from) {
        auto snapshot = snapshot_in(*options_.from, read_small_input(*options_.from), catalog_);
        if (options_.build && !snapshot.build_tools)
            throw InputError(msg("this snapshot has nothing on compilers. Make one with \"cuwhy snapshot\""));
        if (options_.build) snapshot.facts.build_tools = std::move(snapshot.build_tools);
        return std::move(snapshot.facts);
    }
    Facts facts = gather::read_machine(host(), catalog_, wanted);
    if (options_.lacks_variables)
        facts.unread.push_back({"variables", msg("your shell's variables, such as CUDA_VISIBLE_DEVICES, are not known "
                                                 "here. Run cuwhy in that shell too")});
    return facts;
}

std::optional<Redaction> Session::redaction(const report::Report& report) const {
    if (options_.no_redact) return std::nullopt;
    return redaction_for(host(), report);
}

diagnose::Findings Session::findings_in(const resolve::Situation& situation) const {
    auto findings = diagnose::diagnose(situation);
    drop_ignored(findings);
    return findings;
}

void Session::drop_ignored(diagnose::Findings& findings) const {
    std::erase_if(findings, [&](const Finding& finding) { return includes(options_.ignored, finding.cause); });
}

report::Style Session::style_for(const report::Report& report, Stream stream) const {
    const auto terminal = options_.output ? std::nullopt : terminal_width(stream);
    const bool terminal_wants_color =
        terminal && live_->variable("NO_COLOR").value_or("").empty() && live_->variable("TERM") != "dumb";
    const bool windows =
        report.facts && report.facts->system.os ? report.facts->system.os.is(Os::windows) : host().is_windows();

    const bool is_shared = options_.take_report || (!options_.wants_text() && !options_.wants_json());
    return {.shell = shell_named(options_.shell ? *options_.shell : shell_in_use(host(), windows)),
            .width = std::clamp(terminal.value_or(kWidest), kNarrowest, kWidest),
            .color = options_.color == "always" || (options_.color == "auto" && terminal_wants_color),
            .verbose = options_.verbose,
            .all_candidates = options_.all,
            .redaction = is_shared ? redaction(report) : std::nullopt,
            .language = language_in_use(),
            .json_has_text = live_->variable("CUWHY_JSON_TEXT") == "1"};
}

void Session::show(const report::Report& report) const {
    auto style = style_for(report, Stream::error);
    style.redaction.reset();
    print(Stream::error, report::as_text(report, style));
}

void Session::write(std::string_view text, Stream stream) const {
    if (options_.output) {
        write_file(*options_.output, text);
    } else {
        print(stream, text);
    }
}

int Session::deliver(report::Report report, Stream stream) const {
    drop_ignored(report.findings);
    const auto style = style_for(report, stream);
    if (options_.take_report) {
        options_.take_report(report, style);
    } else {
        write(formatted(report, style, options_), stream);
    }
    return has_error(report.findings) ? kErrorFound : kNoError;
}

}  // namespace cuwhy::cli
