#include "loader/search.h"

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::loader {
namespace {

std::string value_or_empty(const Variables& variables, std::string_view name) {
    const auto found = variables.find(name);
    return found == variables.end() ? "" : found->second;
}

/// `$NAME` and `${NAME}`, but not `$NAMES`.
std::string substitute(std::string_view text, const std::string& name, std::string_view value) {
    if (!contains(text, name)) return std::string(text);
    const auto whole = replace_all(text, "${" + name + "}", value);
    std::string result;
    std::string_view rest = whole;
    for (const auto token = "$" + name; contains(rest, token);) {
        result += before(rest, token);
        rest = after(rest, token);
        const bool goes_on = !rest.empty() && (is_alphanumeric(rest.front()) || rest.front() == '_');
        result += goes_on ? token : value;
    }
    return result.append(rest);
}

std::vector<std::string> owned(const std::vector<std::string_view>& entries) {
    return {entries.begin(), entries.end()};
}

/// An empty entry is the working folder, but an empty list has no entry.
std::vector<std::string> colon_entries(std::string_view list) {
    return list.empty() ? std::vector<std::string>{} : owned(split(list, ':'));
}

}  // namespace

std::vector<std::string> library_path_entries(std::string_view list) {
    return colon_entries(replace_all(list, ";", ":"));
}

std::vector<std::string> preload_entries(std::string_view list) { return owned(words(list, " :")); }

Search::Search(const LoaderSetup& setup, const Variables& variables, const Object& program, Files& files)
    : setup_(&setup),
      program_(&program),
      files_(&files),
      library_path_(library_path_entries(value_or_empty(variables, "LD_LIBRARY_PATH"))),
      preload_(preload_entries(value_or_empty(variables, "LD_PRELOAD"))),
      path_variable_(value_or_empty(variables, "PATH")) {}

/// `..` is left in: only the disk knows where it leads after a link.
std::string Search::expand(std::string_view text, const Object& owner) const {
    std::string expanded(text);
    if (contains(text, "$")) {
        expanded = substitute(substitute(text, "LIB", setup_->lib), "PLATFORM", setup_->platform);
        expanded = substitute(expanded, "ORIGIN", path::parent(owner.path));
    }
    return path::join(setup_->working_folder, expanded);
}

void Search::add_folders(std::vector<SearchedPath>& places, const std::string& name, const Object& owner,
                         Via via) const {
    // A RUNPATH puts the same file's RPATH out of use.
    if (via == Via::rpath && owner.file.runpath) return;
    const auto& own = via == Via::rpath ? owner.file.rpath : owner.file.runpath;
    for (const auto& entry : via == Via::library_path ? library_path_ : colon_entries(own.value_or("")))
        places.push_back({path::join(expand(entry, owner), name), via, via == Via::library_path ? entry : owner.path});
}

std::vector<SearchedPath> Search::dll_places(const std::string& name, const Object& asker) const {
    if (path::is_absolute(name)) return {{name, Via::path, ""}};
    std::vector<SearchedPath> places;
    const auto add = [&](std::string_view folder, Via via) {
        if (!folder.empty())
            places.push_back({path::join(path::join(setup_->working_folder, folder), name), via, std::string(folder)});
    };
    // The folder that counts is that of the DLL which the program named, not of the one that asks.
    const Object* named = &asker;
    while (named->parent != nullptr) named = named->parent;
    for (const Object* owner : {named, program_}) {
        if (!owner->path.empty()) add(path::parent(owner->path), Via::dll_folder);
    }
    for (const auto& folder : step_ == nullptr ? std::vector<std::string>{} : step_->folders)
        add(folder, Via::dll_folder);
    for (const auto& folder : setup_->system_folders) add(folder, Via::system32);
    if (step_ != nullptr && !step_->uses_path) return places;
    for (const auto& system32 : setup_->system_folders) {
        add(path::join(path::parent(system32), "System"), Via::system32);
        add(path::parent(system32), Via::system32);
    }
    add(setup_->working_folder, Via::dll_folder);
    for (const auto entry : words(path_variable_, ";")) add(trim(entry, "\""), Via::path_variable);
    return places;
}

std::vector<SearchedPath> Search::places(const std::string& name, const Object& asker) const {
    if (setup_->is_windows()) return dll_places(name, asker);
    if (contains(name, "/")) return {{expand(name, asker), Via::path, ""}};
    constexpr size_t kUsualPlaces = 16;
    std::vector<SearchedPath> places;
    places.reserve(kUsualPlaces);
    // What Python code loads ahead by its path is taken before the loader searches.
    if (step_ != nullptr && (!cuda_part_of(name).empty() || includes(step_->choices, name))) {
        for (const auto& folder : step_->folders) places.push_back({path::join(folder, name), Via::path, ""});
    }
    if (!asker.file.runpath) {
        for (const Object* owner = &asker; owner != nullptr && owner != program_; owner = owner->parent)
            add_folders(places, name, *owner, Via::rpath);
        add_folders(places, name, *program_, Via::rpath);
    }
    add_folders(places, name, *program_, Via::library_path);
    add_folders(places, name, asker, Via::runpath);

    const auto is_barred = [&](const std::string& file) {
        return asker.file.avoids_system_folders &&
               std::ranges::any_of(setup_->system_folders, [&](const auto& top) { return path::is_inside(file, top); });
    };
    const auto cached = files_->cached(name);
    if (cached.is_unknown()) places.push_back({"", Via::cache, ""});
    for (const auto& file : cached.value_or()) {
        if (!is_barred(file)) places.push_back({file, Via::cache, ""});
    }
    if (asker.file.avoids_system_folders) return places;
    for (const auto& folder : setup_->system_folders) places.push_back({path::join(folder, name), Via::system, ""});
    return places;
}

std::vector<SearchedPath> Search::tuned_places(const std::vector<SearchedPath>& places) const {
    std::vector<SearchedPath> tuned;
    if (setup_->platform != "x86_64") return tuned;
    for (const auto& place : places) {
        if (place.via == Via::cache || place.via == Via::path) continue;
        for (const std::string level : {"v4/", "v3/", "v2/"}) {
            const auto below = "glibc-hwcaps/x86-64-" + level + path::filename(place.path);
            tuned.push_back({path::join(path::parent(place.path), below), place.via, place.source});
        }
    }
    return tuned;
}

std::vector<std::string> Search::preloads() const {
    if (setup_->is_windows()) return {};
    auto names = preload_;
    append(names, setup_->preloads);
    return names;
}

}  // namespace cuwhy::loader
