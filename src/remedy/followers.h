#pragma once

#include "remedy/build_search.h"

namespace cuwhy::remedy {

/// The installed packages that are tied to PyTorch, by their metadata, their rows or their compiled code.
class Followers {
public:
    /// PyTorch must be in view, if it is installed. `at_fault` is the package that a fix is sought for.
    explicit Followers(const Situation& situation, const std::string& at_fault = "");

    [[nodiscard]] bool has(std::string_view name) const;

    /// The stack, and the nearest release of each follower that does not go with its PyTorch. `replaced` gets another
    /// release in any case.
    [[nodiscard]] Selection select(const BuildSearch& search, Stack stack, std::string_view replaced = "") const;

private:
    struct Follower {
        std::string name;
        /// Nothing for one that is known only by what it requires, or that a text names without it.
        std::optional<Version> version;
        /// What its own metadata asks of PyTorch and the companions.
        Dependences declared;
        /// The rows of the installed release, and then all that could take its place, the nearest first.
        Builds own;
        Builds builds;
        /// Where no row tells: the CUDA major that it is compiled for, and whether it keeps to PyTorch's series.
        std::optional<int> cuda;
        bool is_tied_to_series = false;
        bool is_application = false;
        bool suited_before = true;
        /// Only the requirement of another shows that it is there.
        bool is_unread = false;
    };

    void add(const Package& package, bool is_at_fault);
    void add_unread(const Dependence& dependence);
    /// Adds what its rows and its compiled code ask for.
    [[nodiscard]] Follower with_ties(Follower follower, const Package& package) const;
    void settle(const Follower& follower, const BuildSearch& search, bool must_move, Stack& stack,
                Selection::Wake& wake) const;
    [[nodiscard]] bool suits(const Follower& follower, const Build& torch) const;
    /// Only these have asked for it.
    [[nodiscard]] bool came_with(const std::string& name, const Selection::Wake& wake) const;
    /// Under another CUDA major, none of them can be trusted, even where its own files would load.
    void drop_what_came_along(Selection::Wake& wake) const;
    static void keep(const Follower& follower, Stack& stack, Selection::Wake& wake);
    static void leave_behind(const Follower& follower, const Build& torch, Selection::Wake& wake);
    [[nodiscard]] bool replace(const Follower& follower, const BuildSearch& search, bool by_another_release,
                               const std::vector<std::string>& moved, Stack& stack) const;

    const Situation* situation_;
    BuildSearch search_;
    /// Applications come first, since they pin the others.
    std::vector<Follower> followers_;
};

/// The situation with PyTorch in view, if it is installed.
Situation with_torch_in_view(const Situation& view);

}  // namespace cuwhy::remedy
