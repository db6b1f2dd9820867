#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// Paths as plain values. Nothing here looks at a disk, so the paths may be those of another machine. One that
/// starts with a drive or two backslashes is a Windows path, and what is made from it has backslashes too.
namespace cuwhy::path {

bool is_windows(std::string_view path);
bool is_absolute(std::string_view path);
/// It has no folder in it, and so is looked for on PATH.
bool is_bare_name(std::string_view path);
/// It has no parent: `/`, `C:\` or `.`.
bool is_top(std::string_view path);
/// `name` inside `folder`; just `name` when that is absolute.
std::string join(std::string_view folder, std::string_view name);
std::string parent(std::string_view path);
std::string filename(std::string_view path);
/// Without `.`, `..` and doubled separators.
std::string normal(std::string_view path);
bool is_inside(std::string_view path, std::string_view folder);
/// The part below `folder`; the whole path when it is elsewhere.
std::string below(std::string_view path, std::string_view folder);

/// What stands between the folders of a variable such as PATH.
constexpr const char* list_separator(bool on_windows) { return on_windows ? ";" : ":"; }

/// Windows takes capitals and small letters alike.
bool is_same(std::string_view one, std::string_view other);

using LinkReader = std::function<std::optional<std::string>(const std::string&)>;
/// An absolute path with every link followed, one step at a time and never above `/`. Nothing for a loop.
std::optional<std::string> follow_links(const std::string& path, const LinkReader& target_of);

}  // namespace cuwhy::path
