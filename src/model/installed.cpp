#include "model/installed.h"

#include "base/error.h"
#include "base/text.h"
#include "model/project.h"

namespace cuwhy {
namespace {

constexpr std::string_view kHeader = "cuwhy-undo 1";

/// It goes into an installer's command, where it must be neither an option nor an address.
bool is_plain(std::string_view word) {
    return word.front() != '-' && word.front() != '.' &&
           std::ranges::all_of(word, [](char c) { return is_alphanumeric(c) || contains("._+-!", {&c, 1}); });
}

}  // namespace

std::string undo_record(const std::vector<Installed>& packages) {
    std::string text = std::string(kHeader) + "\n";
    for (const auto& package : packages) {
        const auto line = (package.is_conda ? "conda " : "wheel ") + package.name + " " + package.version +
                          (package.is_conda ? " " + package.build + " " + package.channel : "");
        text += std::string(trim(line)) + "\n";
    }
    return text + "end\n";
}

std::vector<Installed> read_undo_record(const std::string& file, std::string_view text) {
    const auto lines = words(text, "\r\n");
    if (lines.size() < 2 || lines.front() != kHeader || lines.back() != "end")
        throw InputError(at_line({file, 1}, msg("this record is cut short, or is of a newer cuwhy")));
    std::vector<Installed> packages;
    for (size_t index = 1; index + 1 < lines.size(); ++index) {
        auto fields = words(lines[index]);
        const bool is_conda = !fields.empty() && fields.front() == "conda";
        if (fields.size() < (is_conda ? 4U : 2U) || (!is_conda && fields.front() != "wheel") ||
            !std::ranges::all_of(fields, is_plain))
            throw InputError(at_line({file, static_cast<int>(index + 1)}, msg("this is not the record of a package")));
        fields.resize(5);
        packages.push_back(
            {is_conda, std::string(fields[1]), std::string(fields[2]), std::string(fields[3]), std::string(fields[4])});
    }
    return packages;
}

}  // namespace cuwhy
