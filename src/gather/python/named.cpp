#include "gather/python/named.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/python/installation.h"
#include "gather/python/interpreter.h"
#include "gather/python/search_path.h"

namespace cuwhy::gather {
namespace {

bool searches(const Host& host, const std::string& executable, const std::string& site) {
    if (!is_interpreter(host, executable)) return false;
    const auto real = host.real_path(site).value_or(site);
    const SearchPath search_path(host, read_installation(host, executable));
    return std::ranges::any_of(search_path.entries(), [&](const SearchPath::Entry& entry) {
        return path::is_same(host.real_path(entry.folder).value_or(""), real);
    });
}

/// The nearest above the first failure comes first: that is the traceback's innermost frame.
std::vector<const Symptom*> paths_in(const Facts& text) {
    const auto failure = std::ranges::find_if(text.symptoms, &Symptom::is_failure);
    const size_t line = failure == text.symptoms.end() ? SIZE_MAX : failure->line;
    std::vector<const Symptom*> paths;
    for (const auto& symptom : text.symptoms) {
        if (symptom.id != "environment") continue;
        paths.insert(symptom.line <= line ? paths.begin() : paths.end(), &symptom);
    }
    return paths;
}

}  // namespace

std::optional<std::string> interpreter_of_site(const Host& host, const std::string& site,
                                               const std::optional<std::string>& likely) {
    // Opening a share of another machine would send it the user's login.
    if (!path::is_absolute(site) || site.starts_with("\\\\") || !host.is_folder(site)) return std::nullopt;
    // PREFIX/lib/python3.12/site-packages, or PREFIX\Lib\site-packages.
    const auto library = path::parent(site);
    const auto prefix = host.is_windows() ? path::parent(library) : path::parent(path::parent(library));
    const auto name = host.is_windows() ? "python" : path::filename(library);
    std::vector<std::string> candidates;
    for (const auto& one : {likely, interpreter_in(host, prefix)}) {
        if (one) candidates.push_back(*one);
    }
    // The user's and the system's folders have no interpreter of their own.
    for (const auto& program : {path::join(prefix, "bin/" + name), name, "/usr/bin/" + name})
        append(candidates, host.programs(program));
    const auto found = std::ranges::find_if(candidates, [&](const auto& one) { return searches(host, one, site); });
    return found == candidates.end() ? std::nullopt : std::optional(*found);
}

Fact<std::string> interpreter_of_text(const Host& host, const Facts& text, const std::optional<std::string>& likely) {
    const auto paths = paths_in(text);
    for (const Symptom* named : paths) {
        const auto executable = path::normal(named->value("interpreter"));
        if (path::is_absolute(executable) && host.exists(executable) && is_interpreter(host, executable))
            return {executable, named->source};
        if (auto found = interpreter_of_site(host, path::normal(named->value("packages")), likely))
            return {std::move(*found), named->source};
    }
    return paths.empty() ? Fact<std::string>{} : Fact<std::string>::absent();
}

}  // namespace cuwhy::gather
