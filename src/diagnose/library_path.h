#pragma once

#include "diagnose/diagnose.h"
#include "loader/repairs.h"

/// What the rules about the loader have in common.
namespace cuwhy::diagnose {

/// The changes of the library path that would help the framework in view.
std::vector<loader::Repair> repairs_for(const Situation& situation);
/// What still fails after it matters only to some operations.
bool is_enough(const loader::Repair& repair);

/// Who asked, and every folder that was tried, in order.
std::vector<Evidence> trail_evidence(const Situation& situation, const loader::Load& load);

Fix take_off_path(const Facts& facts, const std::vector<std::string>& entries);
Fix put_on_path(Message summary, const std::vector<std::string>& folders);

/// The libcuda.so.1 that programs get; null when none was found.
const DriverLibrary* loaded_driver_library(const Situation& situation);

/// For a DLL that neither a wheel nor a toolkit brings.
std::optional<Fix> fix_for_windows_part(const Situation& situation, const std::string& file);

}  // namespace cuwhy::diagnose
