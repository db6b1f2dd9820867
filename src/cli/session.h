#pragma once

#include "cli/options.h"
#include "engine/engine.h"
#include "gather/machine/machine.h"
#include "report/report.h"
#include "terminal/terminal.h"

namespace cuwhy::cli {

constexpr int kNoError = 0;
constexpr int kErrorFound = 1;
constexpr int kBadInput = 2;

/// What every command does with the shared flags. Making one checks them all, before any slow work starts.
class Session {
public:
    explicit Session(Options typed);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() = default;

    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] const Host& host() const { return tree_ ? *tree_ : *live_; }
    [[nodiscard]] const catalog::Catalog& catalog() const { return catalog_; }
    [[nodiscard]] const engine::Terms& terms() const { return terms_; }

    /// The machine as it is. Its GPUs are not asked for when the flags name others.
    [[nodiscard]] Facts read_machine() const { return read_machine(request()); }
    [[nodiscard]] Facts read_machine(const gather::MachineRequest& wanted) const;
    /// With the working folder's other Pythons, unless a flag or a variable says what to examine.
    [[nodiscard]] Facts read_machine_and_folder(const gather::MachineRequest& wanted) const;
    /// What the flags ask for, for a command that needs less.
    [[nodiscard]] gather::MachineRequest request() const;

    /// Writes the report, and returns the exit status.
    [[nodiscard]] int deliver(const Report& report, Stream stream = Stream::out) const;
    /// To the stream, or to the file of --output.
    void write(std::string_view text, Stream stream) const;
    /// With no redaction.
    [[nodiscard]] report::Style style_for(const Report& report, Stream stream) const;
    /// Knows the names of this machine and its user, and what the report gives away. Nothing under --no-redact.
    [[nodiscard]] std::optional<Redaction> redaction(const Report& report) const;

private:
    Options options_;
    std::unique_ptr<Host> live_ = live_host();
    std::unique_ptr<Host> tree_;
    catalog::Catalog catalog_;
    engine::Terms terms_;
};

/// A file, or standard input for "-", as UTF-8. Throws InputError.
std::string read_small_input(const std::string& path);
/// Knows the names of the user, and of the machine too where that is asked.
Redaction own_names(const Host& host, bool of_machine);

}  // namespace cuwhy::cli
