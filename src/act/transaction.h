#pragma once

#include "act/install.h"
#include "act/undo_store.h"
#include "model/answers.h"
#include "remedy/change.h"
#include "remedy/installers.h"
#include "remedy/undo.h"

namespace cuwhy::act {

/// Changes the packages of one environment so that, at every moment, its record can take the change back.
class Transaction {
public:
    struct Result {
        FixAnswer::Outcome outcome = FixAnswer::Outcome::applied;
        /// Why it is left to the user; or, after a failure, the state that the environment is in.
        Message remark;
        /// There is a record of it to undo.
        bool has_changed = false;
    };

    /// For the place where `situation`'s framework lies, or, with `record`, where that fix was made.
    Transaction(const Host& host, const remedy::Preferences& preferences, const resolve::Situation& situation,
                const UndoRecord* record = nullptr);

    [[nodiscard]] Contents contents() const;
    /// The one that it changes.
    [[nodiscard]] std::string folder() const;

    /// It may add to `plan` the bounds that keep other packages working.
    Result apply(Fix& plan) const;

    [[nodiscard]] Fix plan_for(const remedy::Reversal& reversal, const Contents& now) const;
    /// The record is used up by it.
    [[nodiscard]] Result undo(UndoRecord record, const Fix& plan) const;

private:
    struct Forecast {
        Ending ending;
        Exchange exchange;
        /// All that the installer may replace, where it would not say exactly.
        Names at_risk;
    };

    static Forecast foresee(InstallerRun& installer, const Fix& plan, const Contents& before);
    [[nodiscard]] Result make(InstallerRun& installer, const Fix& plan, const Forecast& forecast,
                              const Contents& before) const;
    [[nodiscard]] Result roll_back(const UndoRecord& record) const;

    const Host* host_;
    const remedy::Preferences* preferences_;
    System system_;
    Python python_;
    remedy::Destination destination_;
    UndoStore store_;
};

}  // namespace cuwhy::act
