#pragma once

#include "engine/engine.h"
#include "host/host.h"

namespace cuwhy::act {

/// What `fix` is asked to do, and what it needs from its caller.
struct Repair {
    const Host* host = nullptr;
    const engine::Terms* terms = nullptr;
    bool undo = false;
    bool dry_run = false;
    /// It is called again after each change.
    std::function<Facts()> read_machine;
    /// Shows the plan, and asks.
    std::function<bool(const Report&)> is_wanted;
    std::function<Command(const Python&)> undo_command;
};

/// Makes the first fix that is an install and checks again, or takes back the last. Its answer is a FixAnswer.
Report carry_out(const Repair& job);

}  // namespace cuwhy::act
