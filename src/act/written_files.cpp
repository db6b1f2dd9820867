#include <map>
#include <set>

#include "act/cpu_shim.h"
#include "act/folders.h"
#include "base/path.h"
#include "base/text.h"
#include "host/host.h"

namespace cuwhy::act {
namespace {

bool is_passing(const Host& host, const std::string& file, bool is_new) {
    const auto working = host.working_folder();
    const auto parts = path::below(file, working);
    const auto is_a_cache = [](std::string_view part) { return part == "__pycache__" || part == ".cache"; };
    if (std::ranges::any_of(words(parts, "/\\"), is_a_cache)) return true;
    const auto folder = path::parent(file);
    return is_new && folder != working && (folder == "/dev/shm" || folder == host.real_path(temporary_place()));
}

/// As in the working folder; what lies outside that keeps its whole path.
std::string place_in_folder(const std::string& file, const std::string& working) {
    if (path::is_inside(file, working)) return path::below(file, working);
    return path::join("elsewhere", trim(replace_all(file, ":\\", "\\"), "/\\"));
}

}  // namespace

/// By the marks that preload/store.h describes: its copies of the files that it changed, and its new files. Caches and
/// temporary files stay where they are.
std::string CpuShim::collect_written() const {
    const auto host = live_host();
    const auto is_there = [&](const std::string& file) { return host->exists(file) || host->link_target(file); };
    // From the program's name for each to where it is. A folder sorts before what is in it.
    std::map<std::string, std::string> written;
    for (const auto& mark : host->entries(store())) {
        if (!mark.ends_with(".new") && !mark.ends_with(".name")) continue;
        const auto name = host->read(mark).value_or();
        if (!path::is_absolute(name)) continue;
        written[name] = mark.ends_with(".new") ? name : mark.substr(0, mark.rfind('.')) + ".copy";
    }
    std::optional<PrivateFolder> folder;
    std::set<std::string> left;
    std::vector<std::string> new_folders;
    for (const auto& [name, source] : written) {
        if (is_passing(*host, name, source == name) || left.contains(path::parent(name))) {
            left.insert(name);
        } else if (host->is_folder(source) && !host->link_target(source)) {
            new_folders.push_back(source);
        } else if (is_there(source)) {
            if (!folder) folder.emplace(path::join(temporary_place(), "cuwhy-written-")).keep();
            move_file(source, path::join(folder->path(), place_in_folder(name, host->working_folder())));
        }
    }
    // Another process may have put files of its own there meanwhile.
    std::for_each(new_folders.rbegin(), new_folders.rend(), remove_if_empty);
    return folder ? folder->path() : "";
}

}  // namespace cuwhy::act
