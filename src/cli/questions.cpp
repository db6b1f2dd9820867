#include "cli/command.h"
#include "gather/snapshots.h"

/// check, explain, pick and lint: what the engine needs for them from this machine.
namespace cuwhy::cli {
namespace {

std::vector<Facts> read_states(const Session& session) {
    const auto& arguments = session.options().arguments;
    if (arguments.size() > 1)
        throw InputError(msg("explain takes one file. To give it the text itself, run \"cuwhy explain\" and paste"));
    const auto path = arguments.empty() ? "-" : arguments.front();
    text::TextReader reader(session.catalog(), true, text::kThreads);
    try {
        read_input(path, [&](std::string_view bytes) { reader.feed(bytes); });
        return reader.finish();
    } catch (const Damaged& refusal) {
        throw InputError(trouble_with(path == "-" ? render(msg("standard input")) : path, refusal.message()));
    }
}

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

Report ask_check(const Session& session) {
    const Options& options = session.options();
    if (options.program && (options.build || options.python.executable || options.python.environment))
        throw InputError(msg("--program examines one file, and goes with none of --build, --python and --env"));
    return engine::check(session.read_machine(), session.terms());
}

engine::Origin origin_of_text(const Session& session) {
    const Options& options = session.options();
    const bool here = options.here || options.python.executable || options.python.environment || options.root;
    return {here ? std::optional(session.read_machine()) : std::nullopt, options.notebook};
}

int run_explain(const Session& session) {
    // The machine is read last, once a program that is piped in has ended.
    auto states = read_states(session);
    return session.deliver(engine::explain(std::move(states), session.terms(), origin_of_text(session)));
}

Report ask_pick(const Session& session) {
    const auto requests = engine::requests_in(session.options().arguments, session.terms());
    if (const auto& from = session.options().from) {
        auto nodes = gather::read_fleet(session.host(), session.catalog(), {{*from}, read_input, engine::demands_of});
        return engine::pick_for_fleet(requests, session.terms(), std::move(nodes));
    }
    auto request = session.request();
    request.want_cuda_libraries = false;
    return engine::pick(requests, session.terms(), session.read_machine(request));
}

Report ask_lint(const Session& session) {
    const auto files = project::read_project(FilesOfHost(session.host()), session.options().arguments);
    auto request = session.request();
    request.want_gpus = !session.terms().with(files.settings).supposed().gpus;
    request.want_cuda_libraries = false;
    return engine::lint(files, session.terms(), session.read_machine(request));
}

}  // namespace cuwhy::cli
