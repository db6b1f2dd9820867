#pragma once

#include <gtest/gtest.h>

#include "base/text.h"
#include "remedy/search.h"
#include "report/shell.h"
#include "text/suppose.h"

namespace cuwhy::testing {

using Strings = std::vector<std::string>;
inline const Strings kQuiet;

inline const catalog::Catalog& tables() {
    static const catalog::Catalog built_in;
    return built_in;
}

inline Version version(std::string_view text) { return Version::parse(text).value(); }
inline CodeSet targets(std::string_view names) { return parse_targets(names).value(); }

/// A Linux machine with a venv, to be changed into whatever a test is about.
struct Machine : Facts {
    Machine(const Strings& gpu_names, const std::string& driver_version, const std::string& python_series = "3.12")
        : Facts(text::suppose({gpu_names, driver_version.empty() ? std::nullopt : std::optional(driver_version),
                               python_series, "linux", "x86_64"},
                              tables())) {
        python->executable = "/env/bin/python";
        packages = {{}, ""};
    }

    /// An official build, whose code the catalog knows.
    Machine& with(const std::string& name, std::string_view full_version) {
        Package& added = packages->emplace_back(Package{.name = name, .version = {version(full_version), ""}});
        added.recorded_version = full_version;
        added.cuda = Fact<Version>::if_known(cuda_of_variant(added.variant()), "");
        added.backend = {added.cuda ? Backend::cuda : Backend::cpu, ""};
        return *this;
    }
    Machine& torch(std::string_view full_version) { return with("torch", full_version); }
    Machine& built_for(std::string_view names) {
        last().targets = {targets(names), ""};
        return *this;
    }
    Machine& extension(const std::string& name, const CodeSet& code) {
        packages->push_back({.name = name, .libraries = {{"_C.so", {{{code}}, ""}}}, .extends_torch = true});
        return *this;
    }
    Package& last() { return packages->back(); }

    [[nodiscard]] diagnose::Findings findings() const {
        const resolve::Situation situation(*this, tables());
        auto found = diagnose::diagnose(situation);
        remedy::attach_fixes(found, situation, {});
        return found;
    }
    /// "error no-gpu", without the notes.
    [[nodiscard]] Strings problems() const {
        Strings list;
        for (const auto& finding : findings()) {
            if (finding.severity == Severity::note) continue;
            list.push_back((finding.severity == Severity::error ? "error " : "warning ") + finding.cause);
        }
        return list;
    }
    [[nodiscard]] bool notes(std::string_view cause) const {
        return std::ranges::any_of(findings(),
                                   [&](const Finding& f) { return f.cause == cause && f.severity == Severity::note; });
    }
    [[nodiscard]] Fix fix() const { return findings().at(0).fix.value(); }
    [[nodiscard]] std::string installs() const {
        Strings list;
        for (const auto& item : fix().install) list.push_back(item.package + " " + item.version + "+" + item.variant);
        return join(list, ", ");
    }
    [[nodiscard]] std::string script() const {
        Strings lines;
        for (const auto& step : fix().commands) lines.push_back(report::command_line(step, report::Shell::posix));
        return join(lines, "\n");
    }
};

}  // namespace cuwhy::testing
