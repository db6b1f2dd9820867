#include "remedy/stack.h"

#include "base/text.h"

namespace cuwhy::remedy {
namespace {

using catalog::AddonBuild;
using catalog::TorchBuild;

std::optional<Version> version_with(const TorchBuild& build, const std::string& package,
                                    const catalog::Catalog& catalog) {
    const auto* companions = catalog.companions_of(build.version, build.variant);
    if (package == "torch") return build.version;
    if (companions == nullptr || (package == "triton" && !build.platform.starts_with("linux"))) return std::nullopt;
    return package == "triton" ? companions->triton : companions->version_of(package);
}

bool answers(const TorchBuild& build, const Request& request, const catalog::Catalog& catalog) {
    if (!request.is_torchs()) return true;
    const auto version = version_with(build, request.package, catalog);
    const auto tag = request.range.pin().value_or(Version{}).local();
    return version && request.range.admits_some_build_of(*version) && (tag.empty() || tag == build.variant);
}

std::map<std::string, std::optional<Version>> companions_of(const Offer& offer) {
    return offer.addon == nullptr ? std::map<std::string, std::optional<Version>>{} : offer.addon->companions;
}

/// Another companion than the one that came out with this PyTorch is known to exist only on PyPI.
bool pins_can_be_had(const Offer& offer, const TorchBuild& torch, const Requests& requests,
                     const catalog::Catalog& catalog) {
    return std::ranges::all_of(companions_of(offer), [&](const auto& companion) {
        const auto& pin = companion.second;
        const auto refuses_it = [&](const Request& request) {
            return request.package == companion.first && !request.range.admits_some_build_of(*pin);
        };
        return !pin || pin == version_with(torch, companion.first, catalog) ||
               (torch.on_pypi && std::ranges::none_of(requests, refuses_it));
    });
}

void follow_pins(const Offer& offer, Order& order) {
    for (const auto& [name, pin] : companions_of(offer)) {
        const auto item = std::ranges::find(order.packages, name, &Install::package);
        if (pin && item != order.packages.end()) item->version = pin->text();
    }
}

Extra extra_for(const Offer& offer, const Stack& stack, const Needs& needs, const Preferences& preferences) {
    Extra extra{offer.install()};
    Install& install = extra.install;
    if (offer.addon != nullptr) {
        if (offer.addon->where == AddonBuild::Where::feed)
            extra.feed = preferences.llama_cpp_index + "/" + install.variant;
        extra.from_source = offer.addon->where == AddonBuild::Where::source;
        extra.requirement = install.package + "==" + install.version + (offer.version.size() < 3 ? ".*" : "");
        return extra;
    }
    // Beside PyTorch, an extra would only fight its pins for the same libraries. JAX's also brings its plugin.
    const bool has_libraries =
        stack.torch != nullptr && (stack.torch->index_needs_nvidia_wheels || stack.torch->pypi_needs_nvidia_wheels);
    const bool has_no_wheels =
        offer.framework->framework == Framework::tensorflow && !needs.platform().starts_with("linux");
    if ((has_libraries && offer.framework->framework != Framework::jax) || has_no_wheels) install.variant.clear();
    extra.requirement = install.with_extra() + "==" + install.version;
    return extra;
}

void add_extra(std::vector<Extra>& extras, Extra extra) {
    if (std::ranges::find(extras, extra.requirement, &Extra::requirement) == extras.end())
        extras.push_back(std::move(extra));
}

}  // namespace

Version Stack::lead_version(const Requests& requests) const {
    const auto offer = std::ranges::find(others, requests.front().package, &Offer::asked);
    return offer != others.end() ? offer->version : torch->version;
}

StackSearch::StackSearch(Requests requests, Needs needs) : requests_(std::move(requests)), needs_(std::move(needs)) {
    for (const auto& request : requests_) {
        if (is_torch_companion(request.package)) needs_ = needs_.with_companions({request.package});
        if (request.is_torchs()) continue;
        Shortlist list{.request = request, .offers = offers_for(request, needs_)};
        list.needs_torch = std::ranges::any_of(list.offers, &Offer::needs_torch);
        std::erase_if(list.offers, [&](const Offer& offer) { return remedy::objection_to(offer, needs_).has_value(); });
        shortlists_.push_back(std::move(list));
    }
}

bool StackSearch::wants_torch() const {
    return std::ranges::any_of(requests_, &Request::is_torchs) ||
           std::ranges::any_of(shortlists_, &Shortlist::needs_torch);
}

std::vector<const TorchBuild*> StackSearch::torch_builds(Shelf shelf) const {
    auto builds = needs_.builds(shelf);
    std::erase_if(builds, [&](const TorchBuild* build) {
        return !std::ranges::all_of(requests_,
                                    [&](const Request& request) { return answers(*build, request, needs_.catalog()); });
    });
    return builds;
}

Needs StackSearch::needs_of(const Stack& stack) const {
    Needs needs = needs_;
    for (const auto& offer : stack.others) {
        for (const auto& [name, pin] : companions_of(offer)) needs = needs.with_companions({name});
    }
    return needs;
}

std::optional<Objection> StackSearch::complete(Stack& stack) const {
    for (size_t index = stack.others.size(); index < shortlists_.size(); ++index) {
        const Shortlist& list = shortlists_[index];
        const auto found = std::ranges::find_if(list.offers, [&](const Offer& offer) {
            return (stack.torch == nullptr || (go_together(offer, *stack.torch) &&
                                               pins_can_be_had(offer, *stack.torch, requests_, needs_.catalog()))) &&
                   std::ranges::all_of(stack.others, [&](const Offer& other) { return go_together(offer, other); });
        });
        if (found == list.offers.end())
            return Objection{"package-cuda-mismatch",
                             msg("no {package} goes with it here", {{"package", list.request.text()}})};
        stack.others.push_back(*found);
    }
    return stack.torch == nullptr ? std::nullopt : needs_of(stack).objection_to(*stack.torch);
}

std::optional<Objection> StackSearch::objection_to(const TorchBuild& build) const {
    if (auto objection = needs_.objection_to(build)) return objection;
    constexpr Capability kFirstForTriton{70};
    const auto is_too_old = [&](const Gpu& gpu) { return *gpu.capability < kFirstForTriton; };
    if (std::ranges::find(requests_, "triton", &Request::package) != requests_.end() &&
        std::ranges::any_of(needs_.gpus(), is_too_old))
        return Objection{"gpu-older-than-build", msg("Triton needs a GPU of sm_70 or newer")};
    Stack stack{.torch = &build};
    return complete(stack);
}

std::optional<Stack> StackSearch::best(const std::vector<Shelf>& shelves, const TorchBuild* installed) const {
    if (installed != nullptr && std::ranges::none_of(requests_, &Request::is_torchs)) {
        Stack stack{.torch = installed, .keeps_torch = true};
        if (!complete(stack)) return stack;
    }
    if (!wants_torch()) {
        for (const auto& offer : shortlists_.front().offers) {
            Stack stack{.others = {offer}};
            if (!complete(stack)) return stack;
        }
        return std::nullopt;
    }
    for (const Shelf shelf : shelves) {
        for (const TorchBuild* build : torch_builds(shelf)) {
            Stack stack{.torch = build};
            if (!objection_to(*build) && !complete(stack)) return stack;
        }
    }
    return std::nullopt;
}

Order StackSearch::order(const Stack& stack, const Situation& situation, const Preferences& preferences) const {
    Order order = stack.torch != nullptr && wants_torch() ? needs_of(stack).order(*stack.torch) : Order{};
    if (std::ranges::find(requests_, "triton", &Request::package) != requests_.end()) {
        const auto version = version_with(*stack.torch, "triton", situation.catalog).value_or(Version{}).text();
        order.extras.push_back({{"triton", version, ""}, "triton==" + version});
    }
    for (const auto& offer : stack.others) {
        order.extras.push_back(extra_for(offer, stack, needs_, preferences));
        follow_pins(offer, order);
    }
    for (const auto& offer : stack.others) {
        if (offer.framework == nullptr) continue;
        const auto& row = *offer.framework;
        const auto last = stack.torch == nullptr && !row.extra.empty() ? last_cudnn_for(row, needs_) : std::nullopt;
        if (last) add_extra(order.extras, cudnn_pin(row, *last));
        if (row.needs_numpy_1) add_extra(order.extras, {{"numpy", "<2", ""}, "numpy<2"});
        // What is left of TensorFlow's extra beside PyTorch: ptxas and libdevice.
        const auto nvcc = "nvidia-cuda-nvcc-cu" + row.cuda.first(1).text();
        if (stack.torch != nullptr && row.extra == "and-cuda")
            add_extra(order.extras, {{nvcc, ">=" + row.cuda.text(), ""}, nvcc + ">=" + row.cuda.text()});
    }
    return order;
}

}  // namespace cuwhy::remedy
