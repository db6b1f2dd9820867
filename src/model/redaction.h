#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuwhy {

/// Takes out of a text what should not be posted. Equal texts stay equal, and a path stays a path, so that the rules
/// judge redacted facts as they judge the real ones.
class Redaction {
public:
    /// Knows only what anyone's text may have: /home/NAME, a password in an address, a GPU's UUID.
    Redaction() = default;
    /// Also this machine's own names. Any of them may be empty.
    Redaction(std::string home, const std::vector<std::string>& users, const std::vector<std::string>& hosts);

    /// Also the user whose home this path is in, wherever else that name stands.
    void learn_from(std::string_view path);

    [[nodiscard]] std::string operator()(std::string_view text) const;

private:
    struct Name {
        std::string text;
        std::string stand_in;
    };

    void add(std::string_view name, const char* stand_in);

    std::string home_;
    std::vector<Name> names_;
};

}  // namespace cuwhy
