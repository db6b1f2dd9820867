#include "lint/lint.h"

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"
#include "lint/corrections.h"
#include "remedy/driver_fix.h"
#include "remedy/search.h"

namespace cuwhy::lint {
namespace {

using diagnose::Findings;
using diagnose::Stage;
using resolve::Situation;

std::optional<Version> conda_python(const Recipe& recipe) {
    std::optional<Version> python;
    for (const auto& step : recipe.steps) {
        const Demand* demand = step.tool == InstallStep::Tool::conda ? find_demand(step, "python") : nullptr;
        if (demand != nullptr && demand->range.text().starts_with("=="))
            python = Version::parse_leading(after(demand->range.text(), "=="));
    }
    return python && python->size() > 1 ? python : std::nullopt;
}

Context context_for(const Recipe& recipe, const Facts& machine, Context context) {
    context.recipe = &recipe;
    context.system = machine.system;
    // An image has a Linux of its own, and a Mac can only be where the files are written.
    if (recipe.image || machine.system.os.is(Os::macos) || !machine.gpus) context.system.glibc = {};
    if (machine.system.os.is(Os::macos)) context.system.arch = {"x86_64", ""};
    if ((recipe.image && !machine.system.os.is(Os::wsl)) || machine.system.os.is(Os::macos))
        context.system.os = {machine.system.os.is(Os::windows) ? Os::wsl : Os::gnu_linux, ""};
    context.platform =
        (context.system.os.is(Os::windows) ? "windows-" : "linux-") + context.system.arch.value_or("x86_64");
    const bool is_named = machine.python && (machine.python.source().starts_with("--") ||
                                             machine.python->version.source().starts_with("--"));
    context.python = recipe.python ? recipe.python : conda_python(recipe);
    if (recipe.kind < Recipe::Kind::conda &&
        (is_named || (!context.python && machine.gpus && machine.gpus.source().empty() &&
                      recipe.kind == Recipe::Kind::requirements))) {
        context.python = machine.python_version();
        context.python_is_a_guess = !is_named;
    }
    return context;
}

Facts facts_after(const Prediction& prediction, const Context& context, const Facts& machine) {
    Facts facts{.system = context.system,
                .gpus = machine.gpus,
                .driver = machine.driver,
                .packages = {{}, ""},
                .variables = machine.variables};
    if (context.python) facts.python = {{.version = {*context.python, ""}}, ""};
    for (const auto& predicted : prediction.packages) facts.packages->push_back(predicted.package);
    // The search for another build must keep these in mind.
    if (const Predicted* torch = prediction.find("torch")) {
        for (const std::string name : kTorchCompanions) {
            if (find_demand(torch->step, name) != nullptr) facts.packages->push_back({.name = name});
        }
    }
    return facts;
}

Fix fix_in_files(const Finding& finding, const Findings& all, const Predicted& predicted, const Situation& view,
                 const Context& context) {
    const auto change = remedy::gentlest_install(finding, all, view, *context.preferences);
    if (!change) return {.summary = msg("use other GPUs or another driver: no build in the catalog fits these")};
    Fix fix;
    if (change->torch() != nullptr) {
        const auto& build = *change->torch();
        const bool is_images = predicted.step.demands.empty() && context.recipe->image;
        fix = is_images ? other_image(*context.recipe->image, build.cuda.value_or(Version{}), build.version, context)
                        : ask_for(build, predicted.step, context);
        if (predicted.step.tool == InstallStep::Tool::conda && !build.on_pytorch_channel) {
            fix.edits.clear();
            fix.remarks = {
                msg("PyTorch's conda channel does not have it. Take it from pip: cuwhy pick torch=={build} --as "
                    "requirements",
                    {{"build", build.label()}})};
        }
    } else {
        fix =
            ask_for(*change->selection, *find_demand(predicted.step, predicted.package.name), predicted.step, context);
    }
    if (change->new_python)
        fix.remarks.insert(fix.remarks.begin(), msg("That needs another Python, such as {python}.",
                                                    {{"python", change->new_python->text()}}));
    if (change->driver_branch)
        fix.remarks.insert(fix.remarks.begin(), msg("That needs another driver too, such as branch {branch}.",
                                                    {{"branch", *change->driver_branch}}));
    return fix;
}

bool has_an_unknown_gpu(const Situation& situation) {
    return std::ranges::any_of(situation.gpus, [&](const resolve::JudgedGpu& judged) {
        return judged.gpu.capability && situation.catalog.architecture(*judged.gpu.capability) == nullptr;
    });
}

/// The usual rules, on the facts as they would be after the install.
Findings against_gpus(const Prediction& prediction, const Situation& situation, const Context& context) {
    const Findings all = diagnose::diagnose(situation);
    Findings findings;
    for (auto finding : all) {
        const Stage stage = situation.catalog.causes.of(finding).stage;
        const auto repair = situation.catalog.causes.of(finding).repair;
        const Predicted* predicted = prediction.find(finding.framework);
        if (predicted == nullptr || (stage < Stage::code && !repair.is(remedy::By::hiding_a_gpu)) ||
            finding.severity == Severity::note)
            continue;
        finding.location = predicted->origin.place;
        if (predicted->wants_cpu) {
            findings.push_back({.cause = finding.cause,
                                .severity = Severity::note,
                                .summary = msg("this asks for a {package} without CUDA",
                                               {{"package", product_name(finding.framework)}}),
                                .location = finding.location});
            continue;
        }
        // By the time that such a GPU is out, the newest release is another.
        if (!predicted->is_pinned && has_an_unknown_gpu(situation)) continue;
        // Many projects leave it to their readers to add the extra.
        if (repair.is(remedy::By::any_cuda_build) && situation.catalog.package(finding.framework)->needs_extra)
            finding.severity = Severity::warning;
        if (!predicted->is_pinned) finding.certainty = std::max(finding.certainty, Certainty::likely);
        if (!predicted->is_pinned && predicted->package.backend.is(Backend::cuda))
            finding.explanation.push_back(msg("That is the newest release which these lines allow."));
        const Situation view(situation.facts, situation.catalog, situation.facts.package(finding.framework));
        finding.fix = fix_in_files(finding, all, *predicted, view, context);
        findings.push_back(std::move(finding));
    }
    return findings;
}

/// NVIDIA's images compare both numbers of the CUDA version, and excuse only some GPUs on long-lived branches.
Findings against_image(const Situation& situation, const Context& context) {
    const auto& image = context.recipe->image;
    const auto& ceiling = situation.driver.cuda;
    if (!image || !image->required_cuda || context.recipe->is_intermediate || !ceiling ||
        *ceiling >= *image->required_cuda)
        return {};
    const auto is_consumers = [](const resolve::JudgedGpu& judged) { return contains(judged.gpu.name, "GeForce"); };
    const bool is_long_lived =
        includes(std::array{418, 450, 470, 525, 535, 550, 560, 565, 570, 575, 580}, situation.driver_branch);
    const bool is_refused = std::ranges::any_of(situation.gpus, is_consumers) || !is_long_lived;
    if (!is_refused && (*ceiling)[0] == (*image->required_cuda)[0]) return {};
    return {{.cause = "driver-too-old",
             .severity = is_refused ? Severity::error : Severity::warning,
             .certainty = is_refused ? Certainty::likely : Certainty::possible,
             .subject = "image",
             .summary = msg("the NVIDIA driver is too old for this container image, which asks for CUDA {cuda}",
                            {{"cuda", image->required_cuda->text()}}),
             .evidence = diagnose::driver_evidence(situation),
             .explanation = {msg("The container stops with \"unsatisfied condition\". For an image, unlike a wheel, "
                                 "the second number counts too.")},
             .fix = image->torch
                        ? Fix{.summary = msg("use the image's \"runtime\" tag, or one for CUDA {ceiling} or older",
                                             {{"ceiling", ceiling->text()}})}
                        : other_image(*image, *ceiling, std::nullopt, context),
             .location = image->written.place}};
}

Findings against_service(const Prediction& prediction, const Context& context, bool wants_gpu) {
    const Recipe& recipe = *context.recipe;
    const bool is_for_cuda =
        recipe.image && (recipe.image->required_cuda || (recipe.image->torch && prediction.find("torch") != nullptr));
    if (!recipe.service_without_gpu || !is_for_cuda) return {};
    return {
        {.cause = "container-without-gpu",
         .severity = wants_gpu ? Severity::warning : Severity::note,
         .certainty = Certainty::likely,
         .summary = msg("the service {service} has an image for CUDA, and is given no GPU", {{"service", recipe.part}}),
         .explanation = {msg("It gets one only where NVIDIA's runtime is Docker's default.")},
         .fix = Fix{.summary = msg("give the service the GPU"),
                    .snippet = Snippet{recipe.service_without_gpu->file,
                                       {"deploy:", "  resources:", "    reservations:", "      devices:",
                                        "        - {driver: nvidia, count: all, capabilities: [gpu]}"}}},
         .location = recipe.service_without_gpu}};
}

std::vector<Support> support_of(const Prediction& prediction, const Situation& situation, const Context& context) {
    std::vector<Support> list;
    const auto& image = context.recipe->image;
    const auto* branch = image && image->required_cuda && !context.recipe->is_intermediate
                             ? situation.catalog.first_branch_for(*image->required_cuda)
                             : nullptr;
    const auto for_image = branch == nullptr ? std::nullopt : std::optional(Version{branch->number});
    for (const auto& predicted : prediction.packages) {
        // Most often it is only another package's dependency.
        const auto& file = *situation.catalog.package(predicted.package.name);
        if (file.is_plainly_for_the_cpu() && predicted.package.name == file.name) continue;
        const Situation view(situation.facts, situation.catalog, situation.facts.package(predicted.package.name));
        Support support{.place = predicted.origin.place,
                        .package = predicted.package.name,
                        .version = predicted.package.version_text(),
                        .cuda = view.build.cuda};
        if (view.build.cuda)
            support.least_driver =
                std::max(for_image, catalog::least_driver(situation.catalog, *view.build.cuda, view.driver.windows));
        for (const auto& architecture : view.build.targets.empty() && !view.build.floor
                                            ? std::vector<catalog::Architecture>{}
                                            : situation.catalog.architectures.rows()) {
            const bool fits = catalog::compatibility(situation.catalog, view.build, architecture.capability, {}).fit <=
                              catalog::Fit::through_ptx;
            if (fits && !architecture.tegra) support.gpus.push_back({architecture.capability, architecture.family});
        }
        list.push_back(std::move(support));
    }
    if (list.empty() && for_image)
        list.push_back({.place = image->written.place,
                        .package = std::string(before(image->written.text, "@")),
                        .cuda = image->required_cuda,
                        .least_driver = for_image});
    return list;
}

void show_line(Finding& finding, const ProjectFiles& files) {
    const Location place = finding.location.value_or(Location{});
    const auto& lines = files.lines.at(place.file);
    const auto line = static_cast<size_t>(place.line) - 1 < lines.size()
                          ? std::string(trim(lines[static_cast<size_t>(place.line) - 1]))
                          : "";
    const auto address = contains(line, "://")
                             ? line.substr(0, line.find("://")) + without_password(line.substr(line.find("://")))
                             : line;
    finding.evidence.insert(
        finding.evidence.begin(),
        {{msg("File"), verbatim(place.file + ":" + std::to_string(place.line)), ""}, {{}, verbatim(address), ""}});
}

}  // namespace

Judgement judge(const ProjectFiles& files, const Facts& machine, const catalog::Catalog& catalog,
                const remedy::Preferences& preferences) {
    Judgement judgement{.answer = {.unknown = files.unread, .has_gpus = static_cast<bool>(machine.gpus)}};
    for (const auto& [file, lines] : files.lines) judgement.answer.files.push_back(file);
    std::vector<std::pair<std::string, Findings>> by_option;
    std::vector<std::string> files_with_a_way;
    for (const auto& recipe : files.recipes) {
        const Context context =
            context_for(recipe, machine, {.files = &files, .catalog = &catalog, .preferences = &preferences});
        Prediction prediction = predict(context);
        const Facts facts = facts_after(prediction, context, machine);
        const Situation situation(facts, catalog);
        auto unfit = machine.gpus ? against_gpus(prediction, situation, context) : Findings{};
        // One line gets one correction, and that for the GPUs names its index too.
        for (auto& fault : prediction.faults) {
            const auto same_line = std::ranges::find(unfit, fault.location, &Finding::location);
            if (same_line != unfit.end()) fault.fix = same_line->fix;
        }
        append(judgement.findings, std::move(prediction.faults));
        append(judgement.findings, against_image(situation, context));
        append(judgement.findings, against_service(prediction, context, judgement.answer.has_gpus));
        append(judgement.answer.unknown, std::move(prediction.unknowns));
        if (has_an_unknown_gpu(situation))
            judgement.answer.unknown.push_back(
                {"gpus", catalog::Catalog::does_not_reach(diagnose::the_gpu(situation))});
        for (auto& support : support_of(prediction, situation, context))
            add_once(judgement.answer.supports, std::move(support));
        const bool has_cuda = std::ranges::any_of(
            *facts.packages, [](const Package& package) { return package.backend.is(Backend::cuda); });
        if (recipe.is_option && unfit.empty() && (has_cuda || prediction.torch_is_unknown))
            files_with_a_way.push_back(recipe.file);
        by_option.emplace_back(recipe.file, std::move(unfit));
    }
    // Among the options of one file, one that fits is enough.
    for (auto& [file, findings] : by_option) {
        if (!includes(files_with_a_way, file)) append(judgement.findings, std::move(findings));
    }
    Findings once;
    for (auto& finding : judgement.findings) {
        const auto is_same = [&](const Finding& old) {
            return old.cause == finding.cause && old.location == finding.location;
        };
        if (std::ranges::any_of(once, is_same)) continue;
        show_line(finding, files);
        once.push_back(std::move(finding));
    }
    judgement.findings = std::move(once);
    diagnose::sort_findings(judgement.findings, catalog);
    return judgement;
}

}  // namespace cuwhy::lint
