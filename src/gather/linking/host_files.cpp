#include "gather/linking/host_files.h"

#include "base/path.h"
#include "base/text.h"
#include "gather/linking/dll.h"

namespace cuwhy::gather {
namespace {

using Form = SharedObject::Form;

constexpr uint16_t kAmd64 = 62;
constexpr uint16_t kArm64 = 183;

/// cuDNN's parts export their release as one number, a byte for each of its three.
std::optional<Version> cudnn_release(const OpenLibrary& library, const std::string& soname) {
    if (!soname.starts_with("libcudnn_")) return std::nullopt;
    const auto number = library->constant(std::string(after(before(soname, ".so"), "lib")) + "_version");
    if (!number) return std::nullopt;
    const auto byte = [&](unsigned index) { return static_cast<int>(*number >> (8 * index) & 0xFFU); };
    return soname.ends_with(".so." + std::to_string(byte(2))) ? std::optional(Version{byte(2), byte(1), byte(0)})
                                                              : std::nullopt;
}

Fact<binary::LoaderCache> read_cache(const Host& host) {
    const std::string path = "/etc/ld.so.cache";
    auto content = host.read(path);
    if (!content) return Fact<binary::LoaderCache>::lacking_like(content);
    try {
        return {binary::LoaderCache(std::move(*content)), path};
    } catch (const Damaged& damage) {
        return Fact<binary::LoaderCache>::unknown(trouble_with(path, damage.message()));
    }
}

}  // namespace

HostFiles::HostFiles(const Host& host, std::string_view arch, Linking& record) : host_(&host), record_(&record) {
    if (arch == "x86_64") machine_ = kAmd64;
    if (arch == "aarch64") machine_ = kArm64;
}

Fact<SharedObject> HostFiles::at(const std::string& path) {
    if (const auto known = record_->files.find(path); known != record_->files.end()) return known->second;
    // Like the loader, ask only once about a folder that is not there.
    const auto [folder, is_new] = record_->absent_folders.try_emplace(path::parent(path));
    if (is_new) folder->second = host_->kind(folder->first).is_absent();
    auto file = folder->second ? Fact<SharedObject>::absent() : read(path);
    if (!file.is_absent()) record_->files.emplace(path, file);
    return file;
}

/// Libraries are many and their folders few, and every step of a path is a question to the disk.
std::string HostFiles::real_path(const std::string& path) {
    const auto target_of = [&](const std::string& step) {
        const auto [link, is_new] = links_.try_emplace(step);
        if (is_new) link->second = host_->link_target(step);
        return link->second;
    };
    return path::follow_links(path::join(host_->working_folder(), path), target_of).value_or(path);
}

Fact<SharedObject> HostFiles::read(const std::string& path) {
    const auto source = host_->open(path);
    if (!source) return Fact<SharedObject>::lacking_like(source);
    if (host_->is_windows()) return {read_dll(*host_, **source, path), path};
    SharedObject file{.real_path = real_path(path)};
    try {
        const auto machine = binary::DynamicElf::machine_of(**source);
        if (!machine || machine != machine_.value_or(*machine)) return {{.form = Form::foreign}, path};
        auto& library = opened_[file.real_path].library;
        if (!library) library = std::make_unique<OpenLibrary>(*source);
        file.soname = (*library)->soname().value_or("");
        file.needed = (*library)->needed();
        file.rpath = (*library)->rpath();
        file.runpath = (*library)->runpath();
        file.avoids_system_folders = (*library)->avoids_system_folders();
        file.release = cudnn_release(*library, file.soname);
    } catch (const Damaged&) {
        file.form = Form::broken;
    }
    return {std::move(file), path};
}

Fact<std::vector<std::string>> HostFiles::cached(const std::string& name) {
    using Paths = Fact<std::vector<std::string>>;
    if (const auto known = record_->cache.find(name); known != record_->cache.end()) return known->second;
    if (!cache_) cache_ = read_cache(*host_);
    auto paths = Paths::lacking_like(*cache_);
    try {
        if (*cache_) paths = {(*cache_)->paths_of(name), cache_->source()};
    } catch (const Damaged& damage) {
        paths = Paths::unknown(trouble_with(cache_->source(), damage.message()));
    }
    return record_->cache[name] = paths;
}

std::vector<std::string> HostFiles::lacking(const SharedObject& user, const std::string& name,
                                            const SharedObject& provider) {
    const auto [lacks, is_new] = record_->lacks.try_emplace({user.real_path, provider.real_path});
    Opened& taker = opened_[user.real_path];
    Opened& giver = opened_[provider.real_path];
    try {
        if (is_new && taker.library && giver.library) lacks->second = compare(taker, name, giver);
    } catch (const Damaged&) {
        // Tables that cannot be read prove nothing against the library.
        lacks->second.clear();
    }
    return lacks->second;
}

/// A symbol without a version may come from any library, so only CUDA's own are looked for.
std::vector<std::string> HostFiles::compare(Opened& user, const std::string& name, Opened& provider) {
    constexpr size_t kMostNamed = 20;
    auto lacks = (*user.library)->versions_needed(name);
    if (!lacks.empty() && !provider.versions) provider.versions = (*provider.library)->versions_defined();
    // The loader only warns of a library that has no versions at all.
    std::erase_if(lacks, [&](const auto& version) {
        return provider.versions->empty() || includes(*provider.versions, version);
    });
    const auto part = cuda_part_of(name);
    if (!lacks.empty() || part.empty()) return lacks;

    const auto look_for = [&](const std::string& symbol) {
        if (lacks.size() < kMostNamed && !(*provider.library)->defines(symbol)) lacks.push_back(symbol);
    };
    // NCCL has no versions, but its name is on every symbol.
    if (part == "nccl") {
        const auto is_unversioned = [](std::string_view library) { return library.empty(); };
        for (const auto& symbol : (*user.library)->imports(is_unversioned, "nccl")) look_for(symbol.name);
        return lacks;
    }
    if (!user.cuda_imports)
        user.cuda_imports =
            (*user.library)->imports([](std::string_view library) { return !cuda_part_of(library).empty(); });
    for (const auto& symbol : *user.cuda_imports) {
        if (symbol.library == name) look_for(symbol.name);
    }
    return lacks;
}

}  // namespace cuwhy::gather
