#pragma once

#include "loader/process.h"

/// Other values of the library path that might cure a failure. They are followed once on the machine, so that the
/// record has every file that they lead to, and again from the record when a fix is chosen.
namespace cuwhy::loader {

/// The loads of a plan that fail, and that are judged. The driver's libraries have rules of their own.
std::vector<Load> failures_among(const std::vector<Load>& loads, const LoadPlan& plan);

struct Repair {
    /// Entries to take off LD_LIBRARY_PATH or LD_PRELOAD.
    std::vector<std::string> dropped;
    /// Folders to put first on LD_LIBRARY_PATH (on Windows, PATH), and the toolkit that they belong to.
    SpareFolders added;
    /// What would still fail.
    std::vector<Load> failures;
};

/// Those that leave fewer failures, and cause none in another plan. The least change comes first.
std::vector<Repair> repairs(const LoadPlan& plan, const Linking& linking, const Variables& variables, Files& files);

/// Without these entries in LD_LIBRARY_PATH and LD_PRELOAD. A variable that is left empty is removed.
Variables without(Variables variables, const std::vector<std::string>& entries);

}  // namespace cuwhy::loader
