#include "diagnose/picture.h"

#include "base/text.h"
#include "diagnose/context.h"
#include "diagnose/evidence.h"

namespace cuwhy::diagnose {
namespace {

using Span = std::pair<Layer, Layer>;
using LayerState = StackLayer::State;

/// What a text says, or a flag supposes, was not examined, and so is never called sound.
LayerState state_of(const Facts& facts, bool is_sound, bool is_absent = false) {
    if (facts.hearsay) return LayerState::unconfirmed;
    if (is_absent) return LayerState::absent;
    return is_sound ? LayerState::sound : LayerState::unconfirmed;
}

bool is_extension(const Package& package) {
    return !package.is_framework() && (package.extends_torch || is_torch_companion(package.name));
}

StackLayer gpu_layer(const Situation& situation) {
    const auto gpus = situation.facts.gpus.value_or();
    const bool are_driven = !gpus.empty() && std::ranges::all_of(gpus, &Gpu::driven) && situation.driver_works();
    StackLayer layer{Layer::gpu, state_of(situation.facts, are_driven, situation.facts.gpus.is_absent())};
    std::vector<std::string> lines;
    lines.reserve(gpus.size());
    for (const auto& gpu : gpus) lines.push_back(render(gpu_evidence(situation, gpu).text));
    for (auto line = lines.begin(); line != lines.end(); ++line) {
        const auto count = std::ranges::count(lines, *line);
        if (std::ranges::find(lines, *line) == line)
            layer.contents.push_back(verbatim(count > 1 ? std::to_string(count) + " × " + *line : *line));
    }
    return layer;
}

StackLayer driver_layer(const Situation& situation) {
    const Driver& driver = situation.facts.driver;
    StackLayer layer{Layer::driver, state_of(situation.facts, situation.driver_works() && !driver.supposed,
                                             driver.version.is_absent())};
    for (const auto& line : driver_evidence(situation)) layer.contents.push_back(line.text);
    return layer;
}

StackLayer library_layer(const Facts& facts, const std::vector<Situation>& views) {
    std::vector<std::string> releases;
    bool all_load = true;
    for (const auto& view : views) {
        if (!view.framework->backend.is(Backend::cuda)) continue;
        if (view.build.cuda) {
            add_once(releases, "CUDA " + view.framework->cuda.value_or(*view.build.cuda).text() +
                                   (view.build.cudnn ? ", cuDNN " + view.build.cudnn->text() : ""));
        }
        all_load = all_load && !view.loads.empty() && view.failed_loads.empty() &&
                   std::ranges::count(view.loads, loader::Load::Result::unknown, &loader::Load::result) == 0;
    }
    StackLayer layer{Layer::libraries, state_of(facts, all_load && !releases.empty())};
    for (const auto& release : releases) layer.contents.push_back(verbatim(release));
    return layer;
}

bool fits_every_gpu(const Situation& view) {
    const auto is_served = [](const JudgedGpu& judged) {
        return judged.gpu.capability && judged.verdict.fit <= catalog::Fit::through_ptx;
    };
    const auto is_about_it = [&](const Unknown& unknown) { return unknown.fact.starts_with(view.framework->name); };
    return (!view.build.targets.empty() || view.build.floor) && !view.gpus.empty() &&
           std::ranges::all_of(view.gpus, is_served) && std::ranges::none_of(unknowns(view.facts), is_about_it);
}

StackLayer framework_layer(const Facts& facts, const std::vector<Situation>& views) {
    StackLayer layer{Layer::framework, state_of(facts, !views.empty() && std::ranges::all_of(views, fits_every_gpu),
                                                views.empty() && !facts.packages.is_unknown())};
    for (const auto& view : views) {
        layer.contents.push_back(
            verbatim(trim(product_name(view.framework->name) + " " + view.framework->version_text())));
    }
    return layer;
}

/// A fault further down can hide one of theirs, so they are sound only on a sound base.
StackLayer extension_layer(const Facts& facts, bool base_is_sound) {
    StackLayer layer{Layer::extensions};
    bool were_read = true;
    for (const auto& package : facts.packages.value_or()) {
        if (!is_extension(package)) continue;
        layer.contents.push_back(verbatim(trim(package.name + " " + package.version_text())));
        were_read = were_read && !package.libraries.empty() &&
                    std::ranges::none_of(package.libraries, [](const Library& file) { return file.code.is_unknown(); });
    }
    layer.state = state_of(facts, were_read && base_is_sound, layer.contents.empty() && !facts.packages.is_unknown());
    return layer;
}

Layer layer_of_subject(const Finding& finding, const Facts& facts) {
    const Package* package = facts.package(finding.subject);
    if (package != nullptr ? is_extension(*package) : is_torch_companion(finding.subject)) return Layer::extensions;
    const bool is_library =
        finding.subject.starts_with("nvidia-") || includes(std::array{"cudnn", "cublas"}, finding.subject);
    return is_library ? Layer::libraries : Layer::framework;
}

/// Nothing for a fault of the user's own program, which is not in the picture.
std::optional<Span> span_of(const Finding& finding, const Situation& situation) {
    const Facts& facts = situation.facts;
    const auto* cause = situation.catalog.causes.find(finding.cause);
    if (cause == nullptr) return std::nullopt;
    if (cause->between_layers) return cause->between_layers;
    const Layer subject = layer_of_subject(finding, facts);
    switch (cause->stage) {
        case Stage::hardware:
        case Stage::devices: return Span{Layer::gpu, Layer::gpu};
        case Stage::driver: return Span{Layer::driver, Layer::driver};
        case Stage::code: return Span{Layer::gpu, subject};
        case Stage::driver_fit: return Span{Layer::driver, subject};
        case Stage::platform:
        case Stage::installing: return Span{subject, subject};
        case Stage::packages:
            return subject == Layer::libraries ? Span{subject, Layer::framework} : Span{Layer::framework, subject};
        case Stage::libraries: return Span{Layer::libraries, std::max(subject, Layer::framework)};
        case Stage::compiling: return Span{Layer::extensions, Layer::extensions};
        case Stage::program:
        case Stage::remarks: break;
    }
    return std::nullopt;
}

}  // namespace

StackPicture picture_of(const Situation& situation, const Findings& findings) {
    const Facts& facts = situation.facts;
    std::vector<Situation> views;
    if (situation.framework != nullptr) views.push_back(situation);
    for (const auto& view : situation.other_views()) {
        if (!view.framework->runs_on_torch() && (!is_incidental(*view.framework, view))) views.push_back(view);
    }

    StackPicture picture{.layers = {gpu_layer(situation), driver_layer(situation), library_layer(facts, views),
                                    framework_layer(facts, views)}};
    picture.layers.push_back(
        extension_layer(facts, picture.layers.back().state == LayerState::sound && !has_error(findings)));
    for (const auto& finding : findings) {
        const auto span = finding.severity == Severity::note ? std::nullopt : span_of(finding, situation);
        if (span) picture.faults.push_back({finding.cause, span->first, span->second});
    }
    for (const auto& view : views) {
        if (auto grid = code_grid(view)) picture.grids.push_back(std::move(*grid));
    }
    return picture;
}

}  // namespace cuwhy::diagnose
