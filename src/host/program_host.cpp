#include "base/path.h"
#include "host/host.h"

namespace cuwhy {
namespace {

class ProgramHost final : public Host {
public:
    ProgramHost(const Host& machine, const Host& files, VariableReader variables, std::string folder)
        : machine_(&machine), files_(&files), variables_(std::move(variables)), folder_(std::move(folder)) {}

    [[nodiscard]] bool is_live() const override { return machine_->is_live(); }
    [[nodiscard]] Fact<FileKind> kind(const std::string& path) const override { return files_->kind(whole(path)); }
    [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
        return files_->link_target(whole(path));
    }
    [[nodiscard]] Fact<std::vector<std::string>> list(const std::string& folder) const override {
        return files_->list(whole(folder));
    }
    [[nodiscard]] Fact<std::string> read(const std::string& path) const override { return files_->read(whole(path)); }
    [[nodiscard]] Fact<std::shared_ptr<ByteSource>> open(const std::string& path) const override {
        return files_->open(whole(path));
    }
    [[nodiscard]] std::optional<std::string> variable(const std::string& name) const override {
        return variables_(name);
    }
    [[nodiscard]] std::string working_folder() const override { return folder_; }
    [[nodiscard]] std::optional<Access> access(const std::string& path) const override {
        return files_->access(whole(path));
    }
    [[nodiscard]] std::optional<std::string> kernel_log() const override { return machine_->kernel_log(); }
    [[nodiscard]] std::vector<std::string> registry_keys(const std::string& key) const override {
        return machine_->registry_keys(key);
    }
    [[nodiscard]] std::string registry_text(const std::string& key, const std::string& name) const override {
        return machine_->registry_text(key, name);
    }

private:
    [[nodiscard]] std::string whole(const std::string& path) const { return path::join(folder_, path); }

    const Host* machine_;
    const Host* files_;
    VariableReader variables_;
    std::string folder_;
};

}  // namespace

std::unique_ptr<Host> program_host(const Host& machine, const Host& files, VariableReader variables,
                                   std::string working_folder) {
    return std::make_unique<ProgramHost>(machine, files, std::move(variables), std::move(working_folder));
}

}  // namespace cuwhy
