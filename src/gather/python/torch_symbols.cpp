#include "gather/python/torch_symbols.h"

#include <deque>
#include <map>

#include "base/path.h"
#include "base/text.h"
#include "gather/linking/open_library.h"

namespace cuwhy::gather {
namespace {

/// A name in one of PyTorch's namespaces, or of its C interface.
bool is_torchs(std::string_view symbol) {
    if (symbol.starts_with("aoti_torch_") || symbol.starts_with("torch_library_") || symbol.starts_with("torch_call_"))
        return true;
    if (!symbol.starts_with("_ZN")) return false;
    const auto name = symbol.substr(symbol.starts_with("_ZNK") ? 4 : 3);
    return name.starts_with("3c10") || name.starts_with("2at") || name.starts_with("5torch") ||
           name.starts_with("6caffe2");
}

class Providers {
public:
    explicit Providers(const Host& host) : host_(&host) {}

    /// Throws Damaged for one that is there and cannot be read: it might have had anything.
    void add(const std::string& path) {
        const auto file = host_->open(path);
        if (file.is_unknown()) throw Damaged(file.why());
        if (file) libraries_.emplace_back(*file);
    }
    /// The files of an extension mostly ask for the same symbols.
    [[nodiscard]] bool define(const std::string& symbol) const {
        const auto [answer, is_new] = answers_.try_emplace(symbol);
        if (is_new)
            answer->second =
                std::ranges::any_of(libraries_, [&](const OpenLibrary& one) { return one->defines(symbol); });
        return answer->second;
    }

private:
    const Host* host_;
    std::deque<OpenLibrary> libraries_;
    mutable std::map<std::string, bool> answers_;
};

/// What a file takes from PyTorch.
struct Taken {
    std::vector<std::string> unresolved;
    bool has_c_names = false;
    bool has_cpp_names = false;
};

Taken taken_by(const Host& host, const std::string& path, const Package& package, const Providers& torch) {
    constexpr size_t kMostNamed = 5;
    const auto file = host.open(path);
    if (!file) return {};
    const OpenLibrary library(*file);
    Providers own(host);
    for (const auto& name : library->needed()) {
        own.add(path::join(path::parent(path), name));
        for (const auto& other : package.libraries) {
            if (path::filename(other.path) == name) own.add(other.path);
        }
    }
    Taken taken;
    for (auto& symbol : library->imports([](std::string_view from) { return from.empty(); })) {
        if (!is_torchs(symbol.name)) continue;
        (symbol.name.starts_with("_Z") ? taken.has_cpp_names : taken.has_c_names) = true;
        if (taken.unresolved.size() < kMostNamed && !torch.define(symbol.name) && !own.define(symbol.name))
            taken.unresolved.push_back(std::move(symbol.name));
    }
    return taken;
}

void resolve_symbols(const Host& host, const Providers& torch, Package& package) {
    bool has_cpp_names = false;
    for (const auto& library : package.libraries) {
        auto taken = library.code ? taken_by(host, library.path, package, torch) : Taken{};
        has_cpp_names = has_cpp_names || taken.has_cpp_names;
        package.has_stable_abi = !has_cpp_names && (package.has_stable_abi || taken.has_c_names);
        if (!taken.unresolved.empty()) package.unresolved.push_back({library.path, std::move(taken.unresolved)});
    }
}

}  // namespace

void find_unresolved(const Host& host, const std::string& torch_folder, std::vector<Package>& extensions) {
    const auto folder = path::join(torch_folder, "lib");
    if (extensions.empty() || !host.exists(path::join(folder, "libc10.so"))) return;
    try {
        Providers torch(host);
        for (const auto* start : {"libc10", "libtorch", "libcaffe2"}) {
            for (const auto& file : host.entries(folder, start)) {
                if (file.ends_with(".so")) torch.add(file);
            }
        }
        for (auto& package : extensions) {
            if (package.extends_torch) resolve_symbols(host, torch, package);
        }
    } catch (const Damaged&) {
        // The readers of GPU code report a damaged file. Here it only means that nothing more can be proven.
        return;
    }
}

}  // namespace cuwhy::gather
