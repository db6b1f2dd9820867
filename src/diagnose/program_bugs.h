#pragma once

#include "diagnose/cause.h"

/// What the rules about the program's own bugs share.
namespace cuwhy::diagnose {

/// Adds the last of the user's own lines from the traceback of any of these symptoms.
void show_own_frame(const Situation& situation, std::initializer_list<std::string_view> ids, Finding& finding);

/// `cuwhy run FLAG -- python train.py`, with the user's own command as far as it is known.
Command run_again(const Situation& situation, const char* flag);
/// The flag of a command that `run_again` has made. Nothing for any other command.
std::optional<std::string> flag_of_rerun(const Command& command);

}  // namespace cuwhy::diagnose
