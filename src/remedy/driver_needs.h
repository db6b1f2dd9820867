#pragma once

#include "diagnose/diagnose.h"
#include "model/answers.h"
#include "resolve/driver_choice.h"

namespace cuwhy::remedy {

/// A GPU, or a package of an environment, that a driver does not serve. The finding has no fix.
struct Unserved {
    /// Null for a package.
    const Gpu* gpu = nullptr;
    std::string environment;
    Finding finding;

    [[nodiscard]] bool is_same_part(const Unserved& other) const {
        return gpu == other.gpu && environment == other.environment && finding.subject == other.finding.subject;
    }
};

/// What a machine's GPUs and environments ask of its one driver. A driver is tried on a copy of the facts, and the
/// causes judge it, so this cannot disagree with `check`. The arguments must outlive it.
class DriverNeeds {
public:
    struct Environment {
        const NamedFacts* read = nullptr;
        /// The one that asks for the newest driver.
        const Package* package = nullptr;
        /// The oldest branch under which it does as well as under the newest.
        int least = 0;
        /// The errors that the newest leaves.
        std::ptrdiff_t lasting_errors = 0;
        /// These have no code for the GPUs, whatever the driver.
        std::vector<std::string> hopeless;
    };

    DriverNeeds(const Facts& machine, const std::vector<NamedFacts>& environments, const catalog::Catalog& catalog);

    [[nodiscard]] const resolve::Situation& situation() const { return situation_; }
    /// Its range is that of the environments too.
    [[nodiscard]] const resolve::DriverChoice& choice() const { return choice_; }
    /// Those that use the GPU.
    [[nodiscard]] const std::vector<Environment>& environments() const { return environments_; }
    /// All but those of a virtual machine.
    [[nodiscard]] const std::vector<const Gpu*>& gpus() const { return gpus_; }
    [[nodiscard]] bool has_driver() const;
    /// No other driver would do better than the installed one.
    [[nodiscard]] bool is_served() const;
    [[nodiscard]] std::vector<Unserved> unserved_now() const;
    /// With the kind of module that is advised.
    [[nodiscard]] std::vector<Unserved> unserved_by(const Fact<Version>& version) const;

private:
    [[nodiscard]] Driver present_driver() const;
    [[nodiscard]] Facts trial_of(const Environment& environment, const Driver& driver) const;
    [[nodiscard]] diagnose::Findings faults_of(const Environment& environment, const Driver& driver) const;
    [[nodiscard]] std::optional<Unserved> fault_of(const Gpu& gpu, const Driver& driver) const;
    void add_environment(const NamedFacts& read, const std::vector<int>& branches);

    resolve::Situation situation_;
    resolve::DriverChoice choice_;
    /// The oldest driver that has the GPUs.
    Version first_for_gpus_;
    std::vector<const Gpu*> gpus_;
    std::vector<Environment> environments_;
};

}  // namespace cuwhy::remedy
