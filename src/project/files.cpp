#include "project/files.h"

#include <set>

#include "base/text.h"

namespace cuwhy::project {

FilesInMemory::FilesInMemory(const std::map<std::string, std::string>& contents) {
    for (const auto& [name, content] : contents) contents_[path::normal(name)] = content;
}

Fact<std::string> FilesInMemory::read(const std::string& file) const {
    const auto found = contents_.find(identity(file));
    return found == contents_.end() ? Fact<std::string>::absent() : Fact(found->second, file);
}

Fact<std::vector<std::string>> FilesInMemory::list(const std::string& folder) const {
    const auto name = identity(folder);
    const auto start = name.empty() || name == "." ? "" : name + "/";
    std::set<std::string> names;
    for (auto at = contents_.lower_bound(start); at != contents_.end() && at->first.starts_with(start); ++at)
        names.emplace(before(at->first.substr(start.size()), "/"));
    names.erase("");
    if (names.empty()) return Fact<std::vector<std::string>>::absent();
    return {{names.begin(), names.end()}, folder};
}

}  // namespace cuwhy::project
