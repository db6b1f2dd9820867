#pragma once

#include <functional>

#include "catalog/catalog.h"
#include "fleet/fleet.h"
#include "host/host.h"
#include "model/snapshot.h"

namespace cuwhy::gather {

/// Throws InputError, with the path.
Snapshot snapshot_in(const std::string& path, std::string_view text, const catalog::Catalog& catalog);
/// Or a text such as the output of collect_env. It goes by its path where it has no name.
Snapshot machine_in(const std::string& path, std::string_view text, const catalog::Catalog& catalog);

struct FleetRequest {
    /// Files, folders, and "-" for standard input.
    std::vector<std::string> paths;
    /// Hands on the bytes of one that is no folder, piece by piece.
    std::function<void(const std::string& path, const std::function<void(std::string_view)>& take)> read;
    /// Machines with the same key are of one kind.
    std::function<std::string(const Facts&)> key_of;
    /// The range of the nodes that should answer.
    std::optional<std::string> expected;
};

/// Throws InputError when there is no snapshot at all.
Fleet read_fleet(const Host& host, const catalog::Catalog& catalog, const FleetRequest& request);

}  // namespace cuwhy::gather
