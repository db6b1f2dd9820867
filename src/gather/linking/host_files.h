#pragma once

#include <cstdint>

#include "binary/loader_cache.h"
#include "gather/linking/open_library.h"
#include "loader/files.h"

namespace cuwhy::gather {

/// Answers the loader from a machine, and writes every answer into the record.
class HostFiles : public loader::Files {
public:
    /// Files for another processor than `arch` are passed over, as the loader does.
    HostFiles(const Host& host, std::string_view arch, Linking& record);

    Fact<SharedObject> at(const std::string& path) override;
    Fact<std::vector<std::string>> cached(const std::string& name) override;
    std::vector<std::string> lacking(const SharedObject& user, const std::string& name,
                                     const SharedObject& provider) override;

private:
    struct Opened {
        std::unique_ptr<OpenLibrary> library;
        std::optional<std::vector<std::string>> versions;
        std::optional<std::vector<binary::DynamicElf::Import>> cuda_imports;
    };

    Fact<SharedObject> read(const std::string& path);
    std::string real_path(const std::string& path);
    static std::vector<std::string> compare(Opened& user, const std::string& name, Opened& provider);

    const Host* host_;
    Linking* record_;
    std::optional<uint16_t> machine_;
    std::optional<Fact<binary::LoaderCache>> cache_;
    std::map<std::string, std::optional<std::string>> links_;
    /// By their real paths.
    std::map<std::string, Opened> opened_;
};

}  // namespace cuwhy::gather
