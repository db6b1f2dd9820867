#include "catalog/cases.h"

#include <array>

#include "base/text.h"
#include "base/version.h"
#include "catalog/packages.h"

namespace cuwhy::catalog {
namespace {

constexpr int kCertain = 100;

class CaseReader {
public:
    explicit CaseReader(std::vector<Mention>* mentions) : mentions_(mentions) {}

    When when(const Entry& entry) {
        When alternatives;
        for (const auto& table : entry.list()) add_conditions(table, "", alternatives.emplace_back());
        return alternatives;
    }

    Ruling ruling(const Entry& entry) {
        entry.allow({"when", "values", "phrases", "include", "odds", "share", "at_most", "severity", "certainty",
                     "subject", "summary", "evidence", "explanation", "fix", "settled_by", "least_cuda", "stands_alone",
                     "has_no_rival"});
        Ruling one{.values = definitions(entry),
                   .include = name(entry["include"], Mention::Of::include),
                   .odds = odds(entry["odds"]),
                   .share = choices(entry["share"]),
                   .at_most = odds(entry["at_most"]),
                   .severity = entry["severity"].one_of<Severity>({"error", "warning", "note"}),
                   .certainty = entry["certainty"].one_of<Certainty>({"proven", "likely", "possible"}),
                   .subject = choices(entry["subject"]),
                   .summary = text(entry["summary"]),
                   .least_cuda = choices(entry["least_cuda"])};
        if (entry["evidence"]) one.evidence.emplace();
        for (const auto& line : entry["evidence"].list()) one.evidence->push_back(evidence(line));
        if (entry["explanation"]) one.explanation = texts(entry["explanation"]);
        if (entry["fix"]) one.fix = fix(entry["fix"]);
        if (entry["settled_by"]) one.settled_by = command(entry["settled_by"]);
        if (entry["stands_alone"]) one.stands_alone = entry["stands_alone"].flag();
        if (entry["has_no_rival"]) one.has_no_rival = entry["has_no_rival"].flag();
        return one;
    }

private:
    void mention(Mention::Of kind, std::string_view name, const Entry& place) {
        if (mentions_ != nullptr && !name.empty()) mentions_->push_back({kind, std::string(name), place});
    }

    std::string_view name(const Entry& entry, Mention::Of kind) {
        mention(kind, entry.text(), entry);
        return entry.text();
    }

    static std::optional<int> odds(const Entry& entry) {
        if (entry.number() > kCertain) entry.reject();
        return entry ? std::optional(entry.number()) : std::nullopt;
    }

    std::string_view pattern(const Entry& entry, bool is_translated = false) {
        if (mentions_ == nullptr) return entry.text();
        const auto names = placeholders_in(entry.text());
        if (!names) entry.reject(msg("a brace has no partner here. Write it twice to show it"));
        for (const auto placeholder : *names) {
            // A translator's tools take only plain names.
            const auto is_plain = [](char c) { return is_alphanumeric(c) || c == '_'; };
            const bool stands_alone = placeholder.size() + 2 == entry.text().size();
            if (is_translated && !stands_alone &&
                (!std::ranges::all_of(placeholder, is_plain) || !is_letter(placeholder[0])))
                entry.reject(
                    msg("give {name} a plain name under \"values\", to use it in a sentence", {{"name", placeholder}}));
            mention(Mention::Of::value, placeholder, entry);
        }
        return entry.text();
    }

    Choices choices(const Entry& entry, bool is_translated = false) {
        Choices all;
        for (const auto& choice : entry.list()) all.push_back(pattern(choice, is_translated));
        return all;
    }

    /// TOML makes tables of a name with dots, such as `also.secure-boot`.
    void add_conditions(const Entry& table, const std::string& prefix, std::vector<Condition>& all) {
        for (const auto& entry : table.members()) {
            const auto value = prefix + std::string(entry.key());
            if (entry.is(Entry::Kind::table)) {
                add_conditions(entry, value + ".", all);
                continue;
            }
            mention(Mention::Of::value, value, entry);
            all.push_back({value, entry.is(Entry::Kind::flag) ? Choices{entry.flag() ? "*" : "!*"} : choices(entry)});
            if (mentions_ != nullptr) check(all.back(), entry);
        }
    }

    void check(const Condition& condition, const Entry& entry) {
        if (condition.patterns.empty()) entry.reject();
        for (auto wanted : condition.patterns) {
            if (wanted.starts_with('!')) wanted.remove_prefix(1);
            if (condition.name == "saw" && wanted != "*") mention(Mention::Of::symptom, wanted, entry);
            if (wanted.find_first_of("<>=") == 0 && !contains(wanted, "{") && !VersionRange::parse(wanted))
                entry.reject();
        }
    }

    std::vector<Definition> definitions(const Entry& table) {
        std::vector<Definition> all;
        for (const std::string_view kind : {"values", "phrases"}) {
            for (const auto& entry : table[kind].members()) {
                mention(Mention::Of::definition, entry.key(), entry);
                all.push_back({entry.key(), kind == "phrases" ? text(entry) : plain(entry)});
            }
        }
        return all;
    }

    Text plain(const Entry& entry) { return {.choices = choices(entry), .is_translated = false}; }

    Text text_of_table(const Entry& table) {
        const auto words = table["value"] ? plain(table["value"]) : Text{.choices = choices(table["text"], true)};
        return {when(table["when"]), definitions(table), words.choices, words.is_translated};
    }

    Text text(const Entry& entry) {
        if (!entry.is(Entry::Kind::table)) return {.choices = choices(entry, true)};
        entry.allow({"when", "values", "text"});
        (void)entry.required("text");
        return text_of_table(entry);
    }

    std::vector<Text> texts(const Entry& entry) {
        std::vector<Text> all;
        for (const auto& one : entry.list()) all.push_back(text(one));
        return all;
    }

    EvidenceLine evidence(const Entry& entry) {
        if (!entry.is(Entry::Kind::table)) return {.shown = name(entry, Mention::Of::value)};
        entry.allow({"when", "values", "show", "label", "name", "text", "value", "source"});
        if (!entry["show"] && !entry["value"]) (void)entry.required("text");
        return {name(entry["show"], Mention::Of::value), entry["name"] ? plain(entry["name"]) : text(entry["label"]),
                text_of_table(entry), choices(entry["source"])};
    }

    CommandPattern command(const Entry& entry) {
        CommandPattern line{.words = words(pattern(entry))};
        if (line.words.empty()) entry.reject();
        const bool is_the_systems = line.words.size() > 1 && line.words[0] == "sudo" &&
                                    includes(std::array{"apt", "dnf", "ubuntu-drivers"}, line.words[1]);
        // So no two commands can disagree, and a catalog folder cannot choose what `cuwhy fix` runs.
        if (mentions_ != nullptr && !is_the_systems && Command::of({line.words.begin(), line.words.end()}).installs())
            entry.reject(
                msg("name the packages under \"install\". cuwhy chooses their builds, and spells the command"));
        return line;
    }

    static std::string_view variable_name(std::string_view name, const Entry& entry) {
        const auto is_of_a_name = [](char c) { return is_alphanumeric(c) || c == '_'; };
        if (name.empty() || is_digit(name.front()) || !std::ranges::all_of(name, is_of_a_name))
            entry.reject(msg("\"{name}\" is not the name of a variable", {{"name", name}}));
        return name;
    }

    FixPattern fix(const Entry& entry) {
        if (entry.is(Entry::Kind::text)) {
            if (entry.text() != "search") entry.reject();
            return {.is_left_to_search = true};
        }
        entry.allow({"values", "advice", "of", "summary", "install", "set", "prepend", "unset", "commands", "arguments",
                     "file", "lines", "remarks"});
        FixPattern one{.values = definitions(entry),
                       .advice = name(entry["advice"], Mention::Of::advice),
                       .argument = choices(entry["of"]),
                       .summary = text(entry["advice"] ? entry["summary"] : entry.required("summary")),
                       .installs = choices(entry["install"]),
                       .file = choices(entry["lines"] ? entry.required("file") : entry["file"]),
                       .lines = choices(entry["file"] ? entry.required("lines") : entry["lines"]),
                       .remarks = texts(entry["remarks"])};
        for (const auto& [key, kind] : {std::pair{"set", Command::Kind::set}, {"prepend", Command::Kind::prepend}}) {
            for (const auto& variable : entry[key].members())
                one.commands.push_back({kind, {variable_name(variable.key(), variable), pattern(variable)}});
        }
        for (const auto& variable : entry["unset"].list())
            one.commands.push_back({Command::Kind::unset, {variable_name(variable.text(), variable)}});
        for (const auto& line : entry["commands"].list()) one.commands.push_back(command(line));
        if (entry["arguments"]) one.arguments = command(entry["arguments"]);
        for (const auto& wanted : entry["install"].list()) {
            if (!contains(wanted.text(), "{") && !RequiredPackage::parse(wanted.text())) wanted.reject();
        }
        if (!one.installs.empty() && (!one.commands.empty() || one.arguments || !one.advice.empty()))
            entry["install"].reject(msg("a fix that installs can have no commands of its own"));
        return one;
    }

    std::vector<Mention>* mentions_;
};

}  // namespace

const Ruling& Case::ruling() const {
    if (!ruling_) ruling_ = std::make_shared<const Ruling>(CaseReader(nullptr).ruling(table_));
    return *ruling_;
}

std::vector<Case> read_cases(const Entry& file) {
    std::vector<Case> cases;
    for (const auto& table : file["case"].list()) cases.emplace_back(table, CaseReader(nullptr).when(table["when"]));
    return cases;
}

std::vector<Mention> mentions_in_cases(const Entry& file) {
    std::vector<Mention> mentions;
    CaseReader reader(&mentions);
    for (const auto& table : file["case"].list()) {
        reader.ruling(table);
        reader.when(table["when"]);
    }
    return mentions;
}

std::optional<std::vector<std::string_view>> placeholders_in(std::string_view text) {
    std::vector<std::string_view> names;
    for (size_t at = text.find_first_of("{}"); at != std::string_view::npos; at = text.find_first_of("{}", at + 1)) {
        const size_t next = text.find_first_of("{}", at + 1);
        if (next == std::string_view::npos) return std::nullopt;
        const bool is_doubled = next == at + 1 && text[next] == text[at];
        if (!is_doubled && (text[at] != '{' || text[next] != '}' || next == at + 1)) return std::nullopt;
        if (!is_doubled) names.push_back(text.substr(at + 1, next - at - 1));
        at = next;
    }
    return names;
}

}  // namespace cuwhy::catalog
