#include "model/redaction.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <list>

#include "base/path.h"
#include "base/text.h"
#include "model/framework.h"

namespace cuwhy {
namespace {

/// They tell nothing of a person, and the rules read some of them.
bool is_common_name(const std::string& name) {
    constexpr std::string_view kNames =
        "root user host localhost home admin public default ubuntu debian fedora arch linux windows nvidia cuda gpu "
        "jetson pytorch python conda pip uv venv lib usr local bin opt none true false secret";
    return includes(words(kNames), name) || includes(kFrameworkNames, name);
}

/// A row of data/private.tsv. What it is about is the first group of its pattern that has matched.
struct PrivateRow {
    PrivateRow(std::string_view becomes, std::string_view learn, std::string_view expression)
        : stand_in(becomes == "-" ? "" : becomes),
          keeps(becomes == "keep"),
          is_learned(learn != "no"),
          pattern(re2::StringPiece(expression.data(), expression.size()), RE2::Latin1) {}

    template <class Visit>
    void for_each_in(std::string_view text, Visit visit) const {
        std::array<re2::StringPiece, 6> groups;
        const auto has_matched = [](const re2::StringPiece& group) { return !group.empty(); };
        for (size_t from = 0; from < text.size() && pattern.Match({text.data(), text.size()}, from, text.size(),
                                                                  RE2::UNANCHORED, groups.data(), groups.size());) {
            const auto found = std::find_if(groups.begin() + 1, groups.end(), has_matched);
            if (found == groups.end()) return;
            const auto start = static_cast<size_t>(found->data() - text.data());
            visit(start, found->size());
            from = start + found->size();
        }
    }

    std::string_view stand_in;
    bool keeps;
    bool is_learned;
    RE2 pattern;
};

const std::list<PrivateRow>& private_rows() {
    static const auto rows = [] {
        std::list<PrivateRow> list;
        for (const auto line : words(after(privacy_tables().front(), "\n"), "\r\n")) {
            const auto cells = split(line, '\t');
            list.emplace_back(cells.at(1), cells.at(2), cells.at(3));
        }
        return list;
    }();
    return rows;
}

bool is_word_character(char c) { return is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80; }

/// A short name would be found in versions and in ordinary words, so it counts only as a part of a path.
bool stands_alone(std::string_view text, size_t at, size_t size) {
    constexpr size_t kShortestWord = 3;
    const char first = at == 0 ? ' ' : text[at - 1];
    const char last = at + size == text.size() ? ' ' : text[at + size];
    if (size < kShortestWord) return contains("/\\", {&first, 1}) && contains("/\\ :", {&last, 1});
    return !is_alphanumeric(first) && !is_alphanumeric(last);
}

}  // namespace

/// What becomes of each byte of a text. The first claim on a byte holds.
class Redaction::Claims {
public:
    explicit Claims(std::string_view text) : text_(text), owners_(text.size(), kNobody) {}

    /// With no stand-in, it stays. What starts inside something that is replaced was misread.
    void add(size_t start, size_t size, std::optional<std::string_view> stand_in) {
        if (stand_in_at(start)) return;
        std::replace(owners_.begin() + static_cast<std::ptrdiff_t>(start),
                     owners_.begin() + static_cast<std::ptrdiff_t>(start + size), kNobody, stand_ins_.size());
        stand_ins_.push_back(stand_in);
    }

    void add_each(std::string_view word, std::optional<std::string_view> stand_in) {
        const auto wanted = lower(word);
        for (auto at = find_in_any_case(text_, wanted); at != std::string_view::npos;
             at = find_in_any_case(text_, wanted, at + 1)) {
            if (stands_alone(text_, at, word.size())) add(at, word.size(), stand_in);
        }
    }

    [[nodiscard]] bool is_free(size_t at) const { return owners_[at] == kNobody; }

    [[nodiscard]] std::optional<std::string_view> stand_in_at(size_t at) const {
        return is_free(at) ? std::nullopt : stand_ins_[owners_[at]];
    }

    [[nodiscard]] std::string result(size_t start, size_t size) const {
        std::string text;
        for (size_t at = start; at < start + size; ++at) {
            const auto stand_in = stand_in_at(at);
            if (!stand_in) text += text_[at];
            if (stand_in && (at == start || owners_[at - 1] != owners_[at])) text += *stand_in;
        }
        return text;
    }

private:
    static constexpr size_t kNobody = std::string_view::npos;

    std::string_view text_;
    std::vector<size_t> owners_;
    std::vector<std::optional<std::string_view>> stand_ins_;
};

Redaction::Redaction(const std::string& home, const std::vector<std::string>& users,
                     const std::vector<std::string>& hosts) {
    for (const auto& host : hosts) add_host(host);
    // A directory service's names are name@domain, or DOMAIN\name.
    for (const auto& user : users) {
        add(user, "user");
        for (const auto part : words(user, "@\\")) add(part, "user");
    }
    learn_from(home);
    home_ = path::is_absolute(home) && !path::is_top(home) && home != "/root" ? path::normal(home) : "";
    if (contains(lower(path::parent(home_)), "home")) add(path::filename(home_), "user");
}

void Redaction::add(std::string_view name, std::string_view stand_in) {
    constexpr size_t kMostNames = 1000;
    const bool has_letters = std::ranges::any_of(name, [](char c) { return is_word_character(c) && !is_digit(c); });
    if (!has_letters || name.size() < 2 || is_common_name(lower(name)) || names_.size() == kMostNames ||
        std::ranges::count(names_, name, &Name::text) > 0)
        return;
    // The longest first, so that one inside another leaves no rest.
    const auto place = std::ranges::find_if(names_, [&](const Name& other) { return other.text.size() < name.size(); });
    names_.insert(place, {std::string(name), std::string(stand_in)});
}

void Redaction::add_host(std::string_view name) {
    add(name, "host");
    add(before(name, "."), "host");
}

void Redaction::learn_from(std::string_view text) {
    // A short value, or a host in plain letters, is as likely an ordinary word.
    constexpr size_t kShortestSecret = 6;
    const auto elsewhere = home_.empty() ? std::string(text) : replace_all(text, home_, "~");
    text = elsewhere;
    Claims claims(text);
    for (const auto& row : private_rows()) {
        row.for_each_in(text, [&](size_t start, size_t size) {
            const auto found = text.substr(start, size);
            const bool is_learned = row.is_learned && claims.is_free(start);
            claims.add(start, size, std::nullopt);
            if (!is_learned) return;
            if (row.stand_in == "user") add(found, row.stand_in);
            if (row.stand_in != "host" && size >= kShortestSecret) add(trim(found, ",;)}"), row.stand_in);
            for (const auto part : {found, before(found, ".")}) {
                if (row.stand_in == "host" && !std::ranges::all_of(part, is_letter)) add(part, row.stand_in);
            }
        });
    }
}

void Redaction::learn_from(const Symptom& symptom) {
    if (!symptom.surroundings.empty()) excerpts_.emplace(symptom.text, symptom.surroundings);
    learn_from(symptom.surroundings.empty() ? symptom.text : symptom.surroundings);
    if (symptom.frame) learn_from(symptom.frame->file);
}

Redaction::Claims Redaction::claims_on(std::string_view text) const {
    Claims claims(text);
    for (const auto& version : spared_) claims.add_each(version, std::nullopt);
    const std::string_view home = path::is_windows(home_) ? "C:\\Users\\user" : "/home/user";
    if (!home_.empty()) claims.add_each(home_, home);
    for (const auto& row : private_rows()) {
        row.for_each_in(text, [&](size_t start, size_t size) {
            // A home may itself be called "home", and what is in it is then nobody's name.
            if (row.stand_in == "user" && start > 1 && claims.stand_in_at(start - 2) == home) return;
            claims.add(start, size, row.keeps ? std::nullopt : std::optional(row.stand_in));
        });
    }
    for (const auto& name : names_) claims.add_each(name.text, name.stand_in);
    return claims;
}

std::string Redaction::operator()(std::string_view text) const {
    const auto excerpt = excerpts_.find(text);
    if (excerpt == excerpts_.end()) return claims_on(text).result(0, text.size());
    const std::string_view line = excerpt->second;
    const auto part = trim(text, ".");
    const auto at = line.find(part);
    if (at == std::string_view::npos || part.empty()) return claims_on(text).result(0, text.size());
    return replace_all(text, part, claims_on(line).result(at, part.size()));
}

Message Redaction::operator()(Message message) const {
    for (auto& argument : message.arguments) {
        argument.text = (*this)(argument.text);
        argument.phrase = (*this)(std::move(argument.phrase));
    }
    return message;
}

Command Redaction::operator()(Command command) const {
    // With its own spaces hidden, a word stays one value of its flag.
    std::string line;
    for (const auto& word : command.words)
        line += (contains(word, " ") ? '"' + replace_all(word, "\"", "'") + '"' : word) + " ";
    if (command.kind == Command::Kind::set) line[command.words.front().size()] = '=';
    const auto claims = claims_on(line);
    size_t start = 0;
    for (auto& word : command.words) {
        const size_t quotes = contains(word, " ") ? 1 : 0;
        const size_t size = word.size();
        const auto in_line = claims.result(start + quotes, size);
        const bool is_changed = in_line != line.substr(start + quotes, size);
        word = (*this)(is_changed ? in_line : word);
        start += size + 2 * quotes + 1;
    }
    return command;
}

Fix Redaction::operator()(Fix fix) const {
    const auto redact = [&](auto& value) { value = (*this)(std::move(value)); };
    redact(fix.summary);
    std::ranges::for_each(fix.commands, redact);
    std::ranges::for_each(fix.remarks, redact);
    if (fix.confirm) redact(*fix.confirm);
    for (auto& edit : fix.edits) std::ranges::for_each(edit.lines, redact);
    if (fix.snippet) std::ranges::for_each(fix.snippet->lines, redact);
    return fix;
}

Finding Redaction::operator()(Finding finding) const {
    const auto redact = [&](auto& value) { value = (*this)(std::move(value)); };
    redact(finding.summary);
    if (!finding.host.empty()) finding.host = "host";
    for (auto& evidence : finding.evidence) redact(evidence.text);
    std::ranges::for_each(finding.explanation, redact);
    if (finding.fix) redact(*finding.fix);
    if (finding.alternative) redact(*finding.alternative);
    if (finding.settled_by) redact(*finding.settled_by);
    return finding;
}

}  // namespace cuwhy
