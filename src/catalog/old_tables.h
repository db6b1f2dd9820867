#pragma once

#include "catalog/package_table.h"

/// The five tables that builds.tsv and packages/ have replaced. A site's folder may still have them, so they are turned
/// into today's form as they are loaded. tests/samples/catalog-1 has one of each.
namespace cuwhy::catalog {

constexpr std::string_view kOldCompanions = "pytorch-companions.tsv";

std::vector<std::string> old_table_names();

// These two pass over any other file.
/// Visits each row as builds.tsv would have it.
void for_each_old_build(const TableFile& file, const PackageTable& known, const std::function<void(const Row&)>& visit);
std::vector<std::string> old_optional_kernels(const TableFile& file);

/// Gives the builds of PyTorch what `kOldCompanions` says goes with them.
void take_old_companions(const TableFile& file, std::vector<Build>& torch);

}  // namespace cuwhy::catalog
