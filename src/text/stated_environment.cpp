#include "base/text.h"
#include "text/statements.h"

namespace cuwhy::text {
namespace {

using Trust = Statement::Trust;

std::string package_named(std::string_view spelling) {
    const auto name = lower(spelling);
    if (name == "pytorch") return "torch";
    if (name == "tf" || name == "tensor flow") return "tensorflow";
    if (name == "onnx runtime") return "onnxruntime";
    return name == "llama.cpp" ? name : normal_package_name(name);
}

/// `3.10.4`, or `310` as in cp310.
std::optional<Version> python_version(std::string_view text) {
    return Version::parse_plain(
        contains(text, ".") ? std::string(text) : std::string(text.substr(0, 1)).append(".").append(text.substr(1)));
}

/// The interpreter that a path to site-packages belongs to, where the path shows that.
std::string interpreter_of(const std::string& site) {
    // A name that was not UTF-8, or that the poster cut, would make a wrong command.
    if (contains(site, "\uFFFD") || contains(site, "...")) return "";
    if (site.starts_with('/')) {
        const auto prefix = site.substr(0, site.rfind("/lib"));
        const auto name = std::string(before(site.substr(site.rfind("/python") + 1), "/"));
        const bool shared = prefix.ends_with("/.local") || prefix == "/usr" || prefix == "/usr/local";
        return shared ? name : prefix + "/bin/python";
    }
    const auto folder = lower(site);
    const auto cut = folder.rfind("\\lib\\site-packages");
    if (cut == std::string::npos) return "";
    const auto name = folder.substr(0, cut).substr(folder.rfind('\\', cut - 1) + 1);
    const bool is_venv = contains(name, "env") && !contains(folder, "\\envs\\");
    return site.substr(0, cut) + (is_venv ? "\\Scripts\\python.exe" : "\\python.exe");
}

/// A post may show several Pythons. The one that matters is in the traceback above the first exception.
void put_failed_python_first(std::vector<Statement>& sites, const Facts& facts) {
    const auto failure = std::ranges::find_if(facts.symptoms, [](const Symptom& symptom) {
        return symptom.is_failure && symptom.manner == Symptom::Manner::raised &&
               symptom.sequel == Symptom::Sequel::nothing;
    });
    if (failure == facts.symptoms.end()) return;
    const auto nearest = std::ranges::max_element(sites, {}, [&](const Statement& site) {
        const Symptom& path = site.sighting->symptom;
        return path.line <= failure->line && contains(path.text, "File ") ? path.line : 0;
    });
    if (nearest != sites.end()) std::rotate(sites.begin(), nearest, std::next(nearest));
}

void read_python(const Statements& statements, Facts& facts) {
    Python python;
    for (const auto& stated : statements.about_packages("python")) {
        const auto version = python_version(stated.value);
        // A path gives 3.9, and a report beside it 3.9.16.
        const bool refines = python.version && version && version->size() > python.version->size() &&
                             version->starts_with(*python.version);
        if (version && (!python.version || refines)) python.version = {*version, stated.source()};
    }
    auto sites = statements.about_packages("site");
    put_failed_python_first(sites, facts);
    if (!sites.empty()) python.executable = interpreter_of(sites.front().value);
    for (const auto& symptom : facts.symptoms) {
        if (symptom.id != "environment" || !python.executable.empty()) continue;
        const auto site = symptom.value("packages");
        python.executable = site.empty() ? symptom.value("interpreter") : interpreter_of(site);
    }
    if (python.version || !python.executable.empty()) facts.python = {std::move(python), ""};
}

class PackageReader {
public:
    PackageReader(const Statements& statements, const catalog::Catalog& catalog)
        : statements_(&statements), catalog_(&catalog) {
        for (const auto& named : statements.about_machine("package")) {
            add_once(names_, package_named(named.value));
            const auto version = named.sighting->symptom.value("version");
            if (!version.empty())
                versions_[package_named(named.value)].push_back({version, named.trust, named.sighting});
        }
        append(versions_["torch"], statements.about_machine("torch"));
        // What pip could not find is what the user is after.
        for (const auto& asked : statements.about_machine("wanted")) {
            const auto name = package_named(asked.sighting->symptom.value("name"));
            if (!asked.value.starts_with("==") && !is_digit(asked.value.front())) continue;
            versions_[name].push_back({std::string(trim(asked.value, "=")), asked.trust, asked.sighting});
            if (name.starts_with("torch")) add_once(names_, name);
        }
        const auto is_stated = [&](const char* field) { return !statements.about_machine(field).empty(); };
        if (!versions_["torch"].empty() || is_stated("torch_cuda") || is_stated("targets"))
            add_once(names_, std::string("torch"));
    }

    std::vector<Package> read() {
        std::ranges::stable_partition(names_, [](const std::string& name) { return name == "torch"; });
        std::vector<Package> packages;
        for (const auto& name : names_) {
            Package package{.name = name, .version = version_of(name)};
            if (name == "torch") {
                read_torch(package);
            } else if (is_torch_companion(name)) {
                read_variant(package);
            }
            package.recorded_version = package.version_text();
            packages.push_back(std::move(package));
        }
        return packages;
    }

private:
    Fact<Version> version_of(const std::string& name) {
        auto& stated = versions_[name];
        statements_->sort_for_packages(stated);
        Fact<Version> best;
        for (const auto& statement : stated) {
            const auto version = Version::parse(replace_all(statement.value, "%2B", "+"));
            if (!version || (name == "torch" && (*version)[0] > catalog_->newest_torch()[0] + 1)) continue;
            // `2.1` in one place and `2.1.0+cu118` in another are one package.
            const bool refines = best && best->local().empty() && version->starts_with(*best) &&
                                 version->full_text().size() > best->text().size() &&
                                 statements_->is_later(statement) == statements_->is_later(stated.front());
            if (!best || refines) best = {*version, statement.source()};
        }
        if (name == "torch" && !stated.empty()) torch_is_later_ = statements_->is_later(stated.front());
        return best;
    }

    static void read_variant(Package& package) {
        const auto variant = package.variant();
        const auto& source = package.version.source();
        package.cuda = Fact<Version>::if_known(cuda_of_variant(variant), source);
        if (package.cuda) package.backend = {Backend::cuda, source};
        if (variant == "cpu") package.backend = {Backend::cpu, source};
        if (variant == "xpu") package.backend = {Backend::xpu, source};
        if (variant.starts_with("rocm")) package.backend = {Backend::rocm, source};
    }

    void read_torch(Package& torch) const {
        for (const auto& stated : statements_->about_packages("targets")) {
            if (statements_->is_later(stated) || torch.targets) continue;
            if (auto targets = targets_in(stated.value); !targets.empty())
                torch.targets = {std::move(targets), stated.source()};
        }
        // The failure describes another build than the one that was installed after it.
        if (torch.targets && torch_is_later_) torch.version = {};
        read_variant(torch);
        read_backend(torch);
        for (const auto& site : statements_->about_packages("site")) {
            if (torch.folder.empty() && site.sighting->symptom.value("package") == "torch") torch.folder = site.value;
        }
        if (contains(torch.folder, "/.local/lib")) torch.site = Site::user;
    }

    void read_backend(Package& torch) const {
        for (const auto& stated : statements_->about_packages("torch_rocm"))
            torch.backend.fill_from({Backend::rocm, stated.source()});
        for (const auto& stated : statements_->about_packages("torch_cpu"))
            torch.backend.fill_from({Backend::cpu, stated.source()});
        for (const auto& stated : statements_->about_packages("torch_cuda")) {
            if (torch.backend || (statements_->is_later(stated) && !torch_is_later_)) continue;
            const auto cuda = Version::parse_plain(stated.value);
            if (cuda && stated.trust == Trust::mention && torch.version && !was_published(*torch.version, *cuda))
                continue;
            torch.backend = {cuda ? Backend::cuda : Backend::cpu, stated.source()};
            if (cuda) torch.cuda = {cuda->series(), stated.source()};
        }
        if (torch.targets) torch.backend.fill_from({Backend::cuda, torch.targets.source()});
    }

    /// A list of names, or newer PyTorch's "- 7.5 which supports hardware CC ...".
    static CodeSet targets_in(std::string_view text) {
        CodeSet targets;
        std::string_view previous;
        for (const auto word : words(text, " ,'")) {
            const auto capability = previous == "-" ? Capability::parse(word) : std::nullopt;
            if (const auto target = capability ? Target{.capability = *capability} : Target::parse(word))
                add_once(targets, *target);
            previous = word;
        }
        return targets;
    }

    [[nodiscard]] bool was_published(const Version& torch, const Version& cuda) const {
        return std::ranges::any_of(catalog_->builds_of("torch"),
                                   [&](const auto& row) { return row.version.starts_with(torch) && row.cuda == cuda; });
    }

    const Statements* statements_;
    const catalog::Catalog* catalog_;
    std::vector<std::string> names_;
    std::map<std::string, std::vector<Statement>> versions_;
    bool torch_is_later_ = false;
};

}  // namespace

void read_stated_environment(const Statements& statements, const catalog::Catalog& catalog, Facts& facts) {
    read_python(statements, facts);
    auto packages = PackageReader(statements, catalog).read();
    // Many of PyTorch's messages do not name it.
    const bool torch_spoke =
        std::ranges::any_of(facts.symptoms, [&](const Symptom& symptom) { return symptom.is_from("pytorch"); });
    if (torch_spoke && (packages.empty() || packages.front().name != "torch"))
        packages.insert(packages.begin(), {.name = "torch"});
    if (!packages.empty()) facts.packages = {std::move(packages), ""};
}

}  // namespace cuwhy::text
