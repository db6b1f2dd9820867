#include "base/path.h"
#include "gather/host.h"

namespace cuwhy::gather {
namespace {

class TreeHost : public Host {
public:
    TreeHost(const Host& outer, std::string root) : outer_(&outer), root_(std::move(root)) {}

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
    [[nodiscard]] std::string working_folder() const override { return "/"; }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
        const auto folder = resolve(path::parent(path));
        return folder ? outer_->link_target(outside(path::join(*folder, path::filename(path)))) : std::nullopt;
    }

private:
    [[nodiscard]] std::string outside(const std::string& path) const { return root_ + path; }

    /// Follows the links here, with the tree's top as `/`, before the outer system sees the path.
    template <class T>
    [[nodiscard]] Fact<T> inside(const std::string& path, Fact<T> (Host::*call)(const std::string&) const) const {
        const auto real = resolve(path);
        if (!real) return Fact<T>::unknown(trouble_with(path, msg("its links form a loop")));
        auto result = (outer_->*call)(outside(*real));
        return result ? Fact<T>(std::move(*result), path) : result;
    }

    [[nodiscard]] std::optional<std::string> resolve(const std::string& path) const {
        return path::follow_links(path::join("/", path),
                                  [&](const std::string& step) { return outer_->link_target(outside(step)); });
    }

    const Host* outer_;
    std::string root_;
};

}  // namespace

std::unique_ptr<Host> tree_host(const Host& outer, const std::string& root) {
    const auto listing = outer.list(root);
    if (listing.is_unknown()) throw InputError(listing.why());
    if (!listing) throw InputError(msg("--root: there is no folder {path}", {{"path", root}}));
    return std::make_unique<TreeHost>(outer, outer.real_path(root).value_or(root));
}

}  // namespace cuwhy::gather
