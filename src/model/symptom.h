#pragma once

#include <cstdint>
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
    /// How its line was printed: with no sign of that, as a warning or a remark, or as an exception.
    enum class Manner : uint8_t { stated, warned, raised };
    /// What the text shows after its last time: the program at work, or an end that has nothing to do with it.
    enum class Sequel : uint8_t { nothing, progress, other_error };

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

    Manner manner = Manner::stated;
    Sequel sequel = Sequel::nothing;
    /// More follows it than people paste.
    bool is_far_from_end = false;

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
