#pragma once

#include "model/facts.h"
#include "model/finding.h"

/// The ways in which each engine can hand a GPU to a container, and what stands in each.
namespace cuwhy::diagnose {

struct ContainerWay {
    /// `--gpus`, `--runtime=nvidia`, `--device nvidia.com/gpu=all`, or what needs no toolkit on the host.
    enum class Kind : uint8_t { hook, runtime, cdi, own };

    Kind kind = Kind::hook;
    /// It names a case of cases/container-host.toml. Empty where nothing is known to stand in the way.
    std::string_view obstacle;
    /// Someone has set it up, so it is meant to work.
    bool is_set_up = true;
    /// Something that decides it could not be read.
    bool is_in_doubt = false;
    /// The spec that it uses, or that is at fault; and one that conflicts with that.
    const CdiSpec* spec = nullptr;
    const CdiSpec* rival = nullptr;

    [[nodiscard]] bool is_open() const { return obstacle.empty(); }
};

/// The usual one comes first. There is at least one.
std::vector<ContainerWay> ways_of(const ContainerEngine& engine, const Facts& facts, const ContainerHost& host);
/// The first that is open; failing that, the one to mend.
const ContainerWay& best_way(const std::vector<ContainerWay>& ways);
/// By the specs alone, for no engine in particular.
ContainerWay way_by_specs(const ContainerHost& host, bool reads_new_schema = true);

/// Unless it is told otherwise, the toolkit would write a spec that this engine cannot read.
bool needs_old_schema(const ContainerEngine& engine, const ContainerHost& host);
bool is_barred_by_selinux(const ContainerEngine& engine, const ContainerHost& host);
/// A line that runs nvidia-smi in a container.
Command start_command(const ContainerEngine& engine, const ContainerWay& way, const ContainerHost& host);
/// `Docker 28.2.2 (rootless)`
std::string engine_name(const ContainerEngine& engine);

}  // namespace cuwhy::diagnose
