#pragma once

#include "remedy/offers.h"

namespace cuwhy::remedy {

/// Builds that fit a machine and each other.
struct Stack {
    const catalog::TorchBuild* torch = nullptr;
    /// The PyTorch is not asked for: it is there already, and the others are chosen to suit it.
    bool keeps_torch = false;
    std::vector<Offer> others;

    /// Of the first thing that was asked for.
    [[nodiscard]] Version lead_version(const Requests& requests) const;
};

/// The one search behind `pick`. PyTorch is chosen first, since its pins are the strictest, and then each other
/// package's newest release that goes with all before it.
class StackSearch {
public:
    StackSearch(Requests requests, Needs needs);

    [[nodiscard]] bool wants_torch() const;
    /// The builds of PyTorch that the requests admit, best first.
    [[nodiscard]] std::vector<const catalog::TorchBuild*> torch_builds(Shelf shelf) const;
    /// Why no stack can have this build.
    [[nodiscard]] std::optional<Objection> objection_to(const catalog::TorchBuild& build) const;

    /// `installed` is kept if no request names PyTorch, and the others can go with it.
    [[nodiscard]] std::optional<Stack> best(const std::vector<Shelf>& shelves,
                                            const catalog::TorchBuild* installed = nullptr) const;
    /// With the pins that it needs.
    [[nodiscard]] Order order(const Stack& stack, const Situation& situation, const Preferences& preferences) const;

    [[nodiscard]] const Requests& requests() const { return requests_; }
    [[nodiscard]] const Needs& needs() const { return needs_; }

private:
    struct Shortlist {
        Request request;
        bool needs_torch = false;
        /// Those that fit the machine.
        std::vector<Offer> offers;
    };

    [[nodiscard]] std::optional<Objection> complete(Stack& stack) const;
    [[nodiscard]] Needs needs_of(const Stack& stack) const;

    Requests requests_;
    Needs needs_;
    std::vector<Shortlist> shortlists_;
};

}  // namespace cuwhy::remedy
