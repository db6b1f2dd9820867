#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "model/symptom.h"

namespace cuwhy {

/// Takes out of a text what should not be posted, by the rows of data/private.tsv and by the names that it knows.
/// Equal texts stay equal, and a path stays a path, so that the rules judge redacted facts as they judge the real ones.
class Redaction {
public:
    /// Knows only what anyone's text may have.
    Redaction() = default;
    /// Also this machine's own names. Any of them may be empty.
    Redaction(const std::string& home, const std::vector<std::string>& users, const std::vector<std::string>& hosts);

    /// A name or a secret that this text gives away is then replaced wherever else it stands.
    void learn_from(std::string_view text);
    /// Its text is then redacted as a part of the line that it was cut from.
    void learn_from(const Symptom& symptom);
    void add_host(std::string_view name);
    /// A version, which may look like an address.
    void spare(const std::string& version) { spared_.insert(version); }

    [[nodiscard]] std::string operator()(std::string_view text) const;
    /// A host may be called A100, so in JSON names are looked for only where they can stand: in paths and in free text.
    [[nodiscard]] std::string of_field(const std::string& text, bool is_free_text) const {
        return (is_free_text && !text.empty()) || text.find_first_of("/\\") != std::string::npos ? (*this)(text) : text;
    }
    /// Only its arguments: a user's name can be a word of the sentence too.
    [[nodiscard]] Message operator()(Message message) const;
    /// A word can be a secret by the words before it.
    [[nodiscard]] Command operator()(Command command) const;
    [[nodiscard]] Fix operator()(Fix fix) const;
    [[nodiscard]] Finding operator()(Finding finding) const;

private:
    struct Name {
        std::string text;
        std::string stand_in;
    };
    class Claims;

    void add(std::string_view name, std::string_view stand_in);
    [[nodiscard]] Claims claims_on(std::string_view text) const;

    std::string home_;
    std::vector<Name> names_;
    std::set<std::string> spared_;
    std::map<std::string, std::string, std::less<>> excerpts_;
};

/// data/private.tsv, embedded at build time.
std::vector<std::string_view> privacy_tables();

}  // namespace cuwhy
