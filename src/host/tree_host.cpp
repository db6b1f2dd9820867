#include "base/path.h"
#include "base/text.h"
#include "host/host.h"

namespace cuwhy {
namespace {

class TreeHost : public Host {
public:
    TreeHost(const Host& outer, std::string root, bool is_windows)
        : outer_(&outer), root_(std::move(root)), top_(is_windows ? "C:\\" : "/") {}

    [[nodiscard]] bool is_live() const override { return false; }
    [[nodiscard]] Fact<FileKind> kind(const std::string& path) const override { return inside(path, &Host::kind); }
    [[nodiscard]] Fact<std::vector<std::string>> list(const std::string& folder) const override {
        return inside(folder, &Host::list);
    }
    [[nodiscard]] Fact<std::string> read(const std::string& path) const override { return inside(path, &Host::read); }
    [[nodiscard]] Fact<std::shared_ptr<ByteSource>> open(const std::string& path) const override {
        return inside(path, &Host::open);
    }
    [[nodiscard]] std::optional<std::string> variable(const std::string& /*name*/) const override {
        return std::nullopt;
    }
    [[nodiscard]] std::string working_folder() const override { return top_; }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
        const auto folder = resolve(path::parent(path));
        return folder ? target_within(path::join(*folder, path::filename(path))) : std::nullopt;
    }

private:
    [[nodiscard]] std::string outside(const std::string& path) const {
        if (!is_windows()) return root_ + path;
        // The disk that has the tree may tell capitals from small letters, which Windows does not.
        std::string found = root_;
        const auto names = words(path, "\\/");
        for (const auto name : std::span(names).subspan(1)) {
            auto next = path::join(found, name);
            for (const auto& entry : outer_->exists(next) ? std::vector<std::string>{} : outer_->entries(found)) {
                if (lower(path::filename(entry)) == lower(name)) next = entry;
            }
            found = std::move(next);
        }
        return found;
    }

    /// Follows the links here, with the tree's top as `/`, before the outer system sees the path.
    template <class T>
    [[nodiscard]] Fact<T> inside(const std::string& path, Fact<T> (Host::*call)(const std::string&) const) const {
        const auto real = resolve(path);
        if (!real) return Fact<T>::unknown(trouble_with(path, msg("its links form a loop")));
        auto result = (outer_->*call)(outside(*real));
        return result ? Fact<T>(std::move(*result), path) : result;
    }

    [[nodiscard]] std::optional<std::string> resolve(const std::string& path) const {
        return path::follow_links(path::join(top_, path), [&](const std::string& step) { return target_within(step); });
    }

    [[nodiscard]] std::optional<std::string> target_within(const std::string& path) const {
        const auto target = outer_->link_target(outside(path));
        return target && is_windows() && path::is_absolute(*target) ? path::join(top_, *target) : target;
    }

    const Host* outer_;
    std::string root_;
    std::string top_;
};

bool looks_like_windows(const Host& outer, const std::string& root, const std::string& python) {
    const TreeHost tree(outer, root, true);
    if (tree.is_folder("Windows/System32") || lower(python).ends_with(".exe")) return true;
    if (tree.exists(path::join(python, "Scripts/python.exe")) || tree.exists(path::join(python, "python.exe")))
        return true;
    return !tree.is_folder("etc") && !tree.is_folder("usr") &&
           (tree.is_folder("Users") || tree.is_folder("Program Files"));
}

}  // namespace

std::unique_ptr<Host> linux_tree_host(const Host& outer, const std::string& root) {
    return std::make_unique<TreeHost>(outer, root, false);
}

std::unique_ptr<Host> tree_host(const Host& outer, const std::string& root, const std::string& python) {
    const auto listing = outer.list(root);
    if (listing.is_unknown()) throw InputError(listing.why());
    if (!listing) throw InputError(msg("--root: there is no folder {path}", {{"path", root}}));
    const auto real = outer.real_path(root).value_or(root);
    return std::make_unique<TreeHost>(outer, real, looks_like_windows(outer, real, python));
}

}  // namespace cuwhy
