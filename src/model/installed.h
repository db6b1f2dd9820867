#pragma once

#include <string>
#include <vector>

namespace cuwhy {

/// One package of an environment, as its installer recorded it.
struct Installed {
    bool is_conda = false;
    std::string name;
    std::string version;
    /// Only conda has these.
    std::string build;
    std::string channel;

    auto operator<=>(const Installed&) const = default;
};

/// The record that `fix` keeps for its undoing. docs/installing.md has the format.
std::string undo_record(const std::vector<Installed>& packages);
/// Throws InputError, naming `file`, for a record that is cut, newer than this program, or has other than plain words.
std::vector<Installed> read_undo_record(const std::string& file, std::string_view text);

}  // namespace cuwhy
