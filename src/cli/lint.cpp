
#include "cli/command.h"

namespace cuwhy::cli {
namespace {

class FilesOfHost final : public project::Files {
public:
    explicit FilesOfHost(const Host& host) : host_(&host) {}

    [[nodiscard]] Fact<std::string> read(const std::string& file) const override { return host_->read(file); }
    [[nodiscard]] Fact<std::vector<std::string>> list(const std::string& path) const override {
        return host_->list(path);
    }
    [[nodiscard]] bool exists(const std::string& path) const override { return host_->exists(path); }
    [[nodiscard]] bool is_folder(const std::string& path) const override { return host_->is_folder(path); }
    [[nodiscard]] bool is_link(const std::string& path) const override { return host_->link_target(path).has_value(); }
    [[nodiscard]] std::string identity(const std::string& path) const override {
        return host_->real_path(path).value_or(path);
    }

private:
    const Host* host_;
};

}  // namespace

Report ask_lint(const Session& session, const std::vector<std::string>& paths) {
    const auto files = project::read_project(FilesOfHost(session.host()), paths);
    auto request = session.request();
    request.want_gpus = !session.terms().with(files.settings).supposed().gpus;
    request.want_cuda_libraries = false;
    return engine::lint(files, session.terms(), session.read_machine(request));
}

CommandSpec lint_command() {
    return {
        .name = "lint",
        .purpose = msg("Will this project's files install a build that works?"),
        .examples = {"cuwhy lint", "cuwhy lint requirements.txt Dockerfile --gpu 5090 --driver 570"},
        .flags = {Flags::environment, Flags::platform, Flags::gpu, Flags::root, Flags::from, Flags::installing,
                  Flags::ignoring},
        .argument_name = "PATH",
        .argument_help = msg("project files or folders; this folder by default"),
        .run = [](const Session& session) { return session.deliver(ask_lint(session, session.options().arguments)); }};
}

}  // namespace cuwhy::cli
