#pragma once

#include "cli/options.h"
#include "cli/terminal.h"
#include "diagnose/cause.h"
#include "gather/machine/machine.h"
#include "remedy/change.h"
#include "report/report.h"

namespace cuwhy::cli {

constexpr int kNoError = 0;
constexpr int kErrorFound = 1;
constexpr int kBadInput = 2;

/// What every command does with the shared flags. Making one checks them all, before any slow work starts.
class Session {
public:
    explicit Session(Options typed);

    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] const Host& host() const { return tree_ ? *tree_ : *live_; }
    [[nodiscard]] const catalog::Catalog& catalog() const { return catalog_; }
    [[nodiscard]] const Facts& supposed() const { return supposed_; }
    [[nodiscard]] const remedy::Preferences& preferences() const { return preferences_; }

    /// The machine as it is. Its GPUs are not asked for when the flags name others.
    [[nodiscard]] Facts read_machine() const { return read_machine(request()); }
    [[nodiscard]] Facts read_machine(const gather::MachineRequest& wanted) const;
    /// What the flags ask for, for a command that needs less.
    [[nodiscard]] gather::MachineRequest request() const;

    /// Without those that are ignored, and without the fixes of the search.
    [[nodiscard]] diagnose::Findings findings_in(const resolve::Situation& situation) const;

    /// Leaves out what is ignored, writes the report, and returns the exit status.
    [[nodiscard]] int deliver(report::Report report, Stream stream = Stream::out) const;

    /// To the stream, or to the file of --output.
    void write(std::string_view text, Stream stream) const;
    /// As text on standard error, whatever the flags say of the report.
    void show(const report::Report& report) const;

    /// Nothing under --no-redact.
    [[nodiscard]] std::optional<Redaction> redaction(const report::Report& report) const;

private:
    [[nodiscard]] report::Style style_for(const report::Report& report, Stream stream) const;
    void drop_ignored(diagnose::Findings& findings) const;

    Options options_;
    std::unique_ptr<Host> live_ = live_host();
    std::unique_ptr<Host> tree_;
    catalog::Catalog catalog_;
    Facts supposed_;
    remedy::Preferences preferences_;
};

/// Throws InputError, with suggestions, for an id that no cause has.
void require_known_cause(const std::string& id);

}  // namespace cuwhy::cli
