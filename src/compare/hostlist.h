#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Host ranges, as Slurm and pdsh write them: `node[001-016,020],login1`.
namespace cuwhy::compare {

/// node9 comes before node10.
void sort_hosts(std::vector<std::string>& hosts);

std::string host_range(std::vector<std::string> hosts);

/// Throws InputError for a malformed range, or one of too many hosts.
std::vector<std::string> hosts_in(std::string_view range);

}  // namespace cuwhy::compare
