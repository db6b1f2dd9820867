#pragma once

#include "catalog/catalog.h"
#include "host/host.h"
#include "model/snapshot.h"
#include "report/report.h"

namespace cuwhy::cli {

/// A file, or standard input for "-", as UTF-8. Throws InputError.
std::string read_small_input(const std::string& path);

/// Throws InputError, with the path.
Snapshot snapshot_in(const std::string& path, std::string_view text, const catalog::Catalog& catalog);

/// Knows the names of this machine and its user, and the names and secrets that the report gives away.
Redaction redaction_for(const Host& host, const report::Report& report);

}  // namespace cuwhy::cli
