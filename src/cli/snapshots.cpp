#include "cli/snapshots.h"

#include "base/text.h"
#include "base/unicode.h"
#include "cli/terminal.h"
#include "gather/machine/kernel_log.h"

namespace cuwhy::cli {

namespace {

void learn_from(const Facts& facts, Redaction& redaction) {
    for (const auto& [name, value] : facts.variables) redaction.learn_from(value);
    if (facts.python) redaction.learn_from(facts.python->executable + ";" + join(facts.python->search_path, ";"));
    redaction.learn_from(join(facts.command, " "));
    for (const auto& symptom : facts.symptoms) redaction.learn_from(symptom);
    const auto spare = [&](const Fact<Version>& version) {
        if (version && version->size() > 3) redaction.spare(version->text());
    };
    for (const auto& package : facts.packages.value_or()) {
        spare(package.version);
        spare(package.cudnn);
    }
}

}  // namespace

std::string read_small_input(const std::string& path) {
    std::string bytes;
    read_input(path, [&](std::string_view more) {
        if (bytes.append(more).size() > kLargestText) throw InputError(too_large_for_text(path));
    });
    return decode_text(bytes);
}

Snapshot snapshot_in(const std::string& path, std::string_view text, const catalog::Catalog& catalog) {
    constexpr std::string_view kMark = R"("snapshot":)";
    if (contains(after(text, kMark), kMark))
        throw InputError(
            trouble_with(path, msg("it has several snapshots. Name one, or compare them with \"cuwhy fleet\"")));
    try {
        auto snapshot = parse_snapshot(text);
        gather::read_kernel_symptoms(snapshot.facts.driver.kernel, catalog);
        return snapshot;
    } catch (const InputError& error) {
        throw InputError(trouble_with(path, error.message()));
    }
}

Redaction redaction_for(const Host& host, const report::Report& report) {
    const auto setting = [&](const char* name) { return host.variable(name).value_or(""); };
    const auto file = [&](const char* path) { return std::string(trim(host.text_of(path))); };
    std::vector hosts{file("/proc/sys/kernel/hostname"), file("/etc/hostname"), setting("HOSTNAME"),
                      setting("COMPUTERNAME")};
    // A fleet's report is about the names of its nodes, and this machine may be one of them.
    if (std::holds_alternative<FleetAnswer>(report.answer)) hosts.clear();
    Redaction redaction(host.home(), {setting("USER"), setting("LOGNAME"), setting("USERNAME"), setting("SUDO_USER")},
                        hosts);
    if (report.facts) learn_from(*report.facts, redaction);
    for (const auto& finding : report.findings) {
        for (const auto& evidence : finding.evidence) redaction.learn_from(render(evidence.text));
    }
    return redaction;
}

}  // namespace cuwhy::cli
