#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// Paths as plain values. Nothing here looks at a disk, so the paths may be those of another machine.
namespace cuwhy::path {

bool is_absolute(std::string_view path);
/// `name` inside `folder`; just `name` when that is absolute.
std::string join(std::string_view folder, std::string_view name);
std::string parent(std::string_view path);
std::string filename(std::string_view path);
/// Without `.`, `..` and doubled separators.
std::string normal(std::string_view path);
bool is_inside(std::string_view path, std::string_view folder);
/// The part below `folder`; the whole path when it is elsewhere.
std::string below(std::string_view path, std::string_view folder);

using LinkReader = std::function<std::optional<std::string>(const std::string&)>;
/// An absolute path with every link followed, one step at a time and never above `/`. Nothing for a loop.
std::optional<std::string> follow_links(const std::string& path, const LinkReader& target_of);

}  // namespace cuwhy::path
