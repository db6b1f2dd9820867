#pragma once

#include <map>
#include <optional>
#include <string>

namespace cuwhy {

/// A place in the user's own program.
struct Frame {
    std::string file;
    int line = 0;
};

/// Something that a program printed or the driver answered. It is a fact, not a verdict: one symptom can have
/// several causes, and the other facts decide between them.
struct Symptom {
    /// From a wording or error-codes.tsv.
    std::string id;
    /// False for a clue, which is no trouble in itself.
    bool is_failure = true;
    /// The words as they stood, and where: `line 12`, `libcuda.so.1`.
    std::string text;
    std::string source;
    /// Where `text` is cut from a long line, more of that line: what shows a word to be a secret may be there.
    std::string surroundings;
    size_t line = 0;
    int count = 1;
    std::map<std::string, std::string, std::less<>> values;

    /// From the traceback above it: the script that was started, and the last of the user's own lines.
    std::string script;
    std::optional<Frame> frame;
    /// The package with kernels of its own, other than the framework, that it came from.
    std::string extension;

    /// That program printed it, or one that runs on it did.
    [[nodiscard]] bool is_from(std::string_view program) const {
        return value("printed_by") == program || value("runs_on") == program;
    }

    /// Empty when it has none of that name.
    [[nodiscard]] std::string value(std::string_view name) const {
        const auto found = values.find(name);
        return found == values.end() ? "" : found->second;
    }
};

}  // namespace cuwhy
