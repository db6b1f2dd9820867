#include "cli/language.h"

#include "base/text.h"
#include "base/translation.h"
#include "binary/zip.h"
#include "cli/process.h"

namespace cuwhy::cli {
namespace {

class Archive : public ByteSource {
public:
    [[nodiscard]] uint64_t size() const override { return bytes_.size(); }

protected:
    void fill(uint64_t offset, std::span<char> out) override { bytes_.copy(out.data(), out.size(), offset); }

private:
    std::string_view bytes_ = translation_archives().front();
};

/// Empty for English.
std::string po_file_of(const std::string& language) {
    Archive archive;
    for (const auto& member : binary::zip_members(archive)) {
        if (member.name == language + ".po") return binary::open_zip_member(archive, member)->read({0, member.size});
    }
    return "";
}

/// The user's languages, the best first, as gettext finds them: `ja_JP.UTF-8`, `ko`, `zh-CN`.
std::string preferred_languages(const Host& host) {
    const auto setting = [&](const char* name) { return host.variable(name).value_or(""); };
    if (auto own = setting("CUWHY_LANG"); !own.empty()) return own;
    std::string locale;
    for (const auto* name : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
        if (locale.empty()) locale = setting(name);
    }
    if (locale.empty()) return display_language();
    // A terminal that expects EUC or GBK could not show UTF-8.
    const auto encoding = lower(after(locale, "."));
    if (locale == "C" || locale == "POSIX" || (!encoding.empty() && !encoding.starts_with("utf"))) return "";
    return setting("LANGUAGE") + ":" + locale;
}

std::string& chosen_language() {
    static std::string code = "en";
    return code;
}

}  // namespace

std::string language_in_use() { return chosen_language(); }

std::vector<std::string> language_codes() {
    std::vector<std::string> codes{"en"};
    Archive archive;
    for (const auto& member : binary::zip_members(archive)) codes.emplace_back(before(member.name, "."));
    return codes;
}

void choose_language(const std::optional<std::string>& code, const Host& host) {
    const auto preferred = code ? *code : preferred_languages(host);
    std::vector<std::string> wanted;
    for (const auto name : words(preferred, ":")) wanted.push_back(lower(name.substr(0, name.find_first_of("_-.@"))));
    const auto best = std::ranges::find_first_of(wanted, language_codes());
    chosen_language() = best == wanted.end() ? "en" : *best;
    use_translations(po_file_of(chosen_language()));
}

}  // namespace cuwhy::cli
