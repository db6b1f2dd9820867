#pragma once

#include "remedy/limits.h"
#include "remedy/request.h"

namespace cuwhy::remedy {

/// Where builds are taken from. Channels are not mixed.
enum class Channel : uint8_t { wheels, pytorch_channel, conda_forge };

/// The channels to try, in order: the one that the environment is managed from, then wheels.
std::vector<Channel> channels_for(const Situation& situation, const Preferences& preferences);

/// The names of PyTorch's companions, where they are installed.
std::vector<std::string> installed_companions(const Facts& facts);
/// Those, and the ones that only an error or a clue shows.
std::vector<std::string> companions_in_trouble(const Situation& situation);

/// Builds that fit a machine and each other.
struct Stack {
    static Stack of(const Build& build);

    [[nodiscard]] const Build& lead() const { return torch != nullptr ? *torch : *others.front(); }
    /// That of the first build that has GPU code.
    [[nodiscard]] std::optional<Version> cuda() const;
    /// The build that a request is answered by.
    [[nodiscard]] const Build* build_for(const Request& request) const;

    const Build* torch = nullptr;
    /// The PyTorch is not asked for: it is there already, and the others are chosen to suit it.
    bool keeps_torch = false;
    Builds others;
    /// What installed packages that stay ask of PyTorch's companions.
    std::vector<catalog::RequiredPackage> standing;
};

bool includes_build_of(const Builds& builds, const catalog::PackageFile* package);

/// The one search behind `pick`, every fix and `lint`. PyTorch is chosen first, since its pins are the strictest, and
/// then each other package's newest release that goes with all before it.
class BuildSearch {
public:
    /// A build of PyTorch must have these companions, beside those that are asked for.
    BuildSearch(Requests requests, MachineLimits limits, std::vector<std::string> companions);

    [[nodiscard]] BuildSearch with(MachineLimits limits) const { return {requests_, std::move(limits), companions_}; }
    [[nodiscard]] BuildSearch with(Requests requests) const { return {std::move(requests), limits_, companions_}; }

    /// A package's CUDA builds for this platform that the requests admit, best first: stable ones; then the newest;
    /// then PyPI's own variant; then the highest CUDA that the driver knows, or else the lowest above that.
    [[nodiscard]] Builds candidates(std::string_view package, Channel channel = Channel::wheels) const;
    /// Why this build is out, whatever goes with it.
    [[nodiscard]] std::optional<Objection> objection_to(const Build& build) const;
    /// Whether it can share an environment with those, whatever the machine.
    [[nodiscard]] bool can_join(const Build& build, const Stack& stack) const;
    /// Adds a build that fits the machine and the stack, with a build of each known package that it requires. Where
    /// that cannot be done, the stack stays as it is.
    [[nodiscard]] bool add(const Build& build, Stack& stack) const;
    /// Adds a build for each request that has none yet, or says why that cannot be done.
    [[nodiscard]] std::optional<Objection> complete(Stack& stack) const;
    /// `installed` is kept if no request names PyTorch, and the others can go with it.
    [[nodiscard]] std::optional<Stack> best(const std::vector<Channel>& channels = {Channel::wheels},
                                            const Build* installed = nullptr) const;

    /// With its companions, and the pins that it needs.
    [[nodiscard]] Selection select(const Stack& stack) const;
    /// The release is the one that was asked for, where the build stands for a series.
    [[nodiscard]] Install install_of(const Build& build) const;
    /// The newest Python that this build and its companions were made for.
    [[nodiscard]] Version newest_python_for(const Build& build) const;

    [[nodiscard]] bool wants_torch() const;
    [[nodiscard]] const Requests& requests() const { return requests_; }
    [[nodiscard]] const MachineLimits& limits() const { return limits_; }

private:
    struct Shortlist {
        Request request;
        bool needs_torch = false;
        /// Those that fit the machine.
        Builds builds;
    };

    [[nodiscard]] Builds candidates_for(const Requests& requests, std::string_view package, Channel channel) const;
    [[nodiscard]] std::vector<std::string> companions_of(const Stack& stack) const;
    [[nodiscard]] std::optional<Objection> objection_with(const std::vector<std::string>& companions,
                                                          const Build& build) const;
    [[nodiscard]] bool pins_can_be_had(const Build& build, const Build& torch) const;
    void select_torch(const Stack& stack, Selection& selection) const;
    void select_pins(const Build& build, const Stack& stack, Selection& selection) const;

    Requests requests_;
    MachineLimits limits_;
    std::vector<std::string> companions_;
    std::vector<Shortlist> shortlists_;
};

/// It comes with its CUDA libraries, or no release of its package does.
bool is_whole(const Build& build, const catalog::Catalog& catalog);

}  // namespace cuwhy::remedy
