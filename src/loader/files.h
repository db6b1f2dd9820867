#pragma once

#include "model/linking.h"

namespace cuwhy::loader {

/// Where the loader's answers come from: a machine, or the record of one.
class Files {
public:
    Files() = default;
    Files(const Files&) = delete;
    Files& operator=(const Files&) = delete;
    virtual ~Files() = default;

    virtual Fact<SharedObject> at(const std::string& path) = 0;
    /// The paths that ld.so.cache has for a name.
    virtual Fact<std::vector<std::string>> cached(const std::string& name) = 0;
    /// What `user` takes from the library that it calls `name`, and `provider` does not have.
    virtual std::vector<std::string> lacking(const SharedObject& user, const std::string& name,
                                             const SharedObject& provider) = 0;
};

class RecordedFiles : public Files {
public:
    explicit RecordedFiles(const Linking& record) : record_(&record) {}

    Fact<SharedObject> at(const std::string& path) override { return look_up(record_->files, path); }
    Fact<std::vector<std::string>> cached(const std::string& name) override { return look_up(record_->cache, name); }
    std::vector<std::string> lacking(const SharedObject& user, const std::string& /*name*/,
                                     const SharedObject& provider) override {
        const auto found = record_->lacks.find({user.real_path, provider.real_path});
        return found == record_->lacks.end() ? std::vector<std::string>{} : found->second;
    }

private:
    template <class T>
    static Fact<T> look_up(const std::map<std::string, Fact<T>, std::less<>>& facts, const std::string& key) {
        const auto found = facts.find(key);
        return found == facts.end() ? Fact<T>::absent() : found->second;
    }

    const Linking* record_;
};

}  // namespace cuwhy::loader
