#pragma once

#include <set>

#include "gather/python/installation.h"
#include "model/facts.h"

namespace cuwhy::gather {

/// `sys.path`, worked out from files as Python's `site` module does it, without running anything.
class SearchPath {
public:
    struct Entry {
        std::string folder;
        Site site = Site::own;
        std::vector<std::string> names;
    };
    struct Module {
        std::string folder;  // the package's own
        Site site = Site::own;
        /// The entry that has it, or that has the file which points to it.
        std::string entry;
    };

    SearchPath(const Host& host, const Installation& installation);

    /// The copy of a top-level package that `import` would take.
    [[nodiscard]] std::optional<Module> find(const std::string& name) const;

    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
    /// Folders on the path that could not be listed.
    [[nodiscard]] const std::vector<Unknown>& unread() const { return unread_; }

private:
    /// The import hook of an editable install.
    struct Hook {
        std::string source;
        std::string entry;
        bool comes_first = false;
    };

    /// The end of the entries, where the folder cannot be listed.
    std::vector<Entry>::iterator add(const std::string& folder, Site site);
    /// With what its `.pth` files add.
    void add_site(const std::string& folder, Site site);
    /// The `._pth` file of an embedded Python.
    void follow_path_file(const std::string& file);
    void follow_pth_file(const std::string& folder, const std::string& name, Site site);
    /// Of the code in a `.pth` file, the calls that name a folder in plain text, as those of uv's overlays do.
    void follow_code(std::string_view line);
    [[nodiscard]] std::optional<Module> find_by_hook(const std::string& name, bool first) const;

    const Host* host_;
    std::vector<Entry> entries_;
    /// The folders whose `.pth` files have been read.
    std::set<std::string> sites_;
    std::vector<Hook> hooks_;
    std::vector<Unknown> unread_;
};

}  // namespace cuwhy::gather
