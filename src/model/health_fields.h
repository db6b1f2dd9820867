#pragma once

#include "model/field.h"
#include "model/health.h"

/// A part of facts_fields.h.
namespace cuwhy {

template <>
inline constexpr auto kFields<GpuHealth> = std::tuple{
    Field("pci_address", &GpuHealth::pci_address).reported(),
    Field("recovery", &GpuHealth::recovery).reported(),
    Field("uncorrected_errors", &GpuHealth::uncorrected_errors).reported(),
    Field("repair_pending", &GpuHealth::is_repair_pending).reported(),
    Field("repair_failed", &GpuHealth::has_repair_failed).reported().quiet_if_unknown(),
    Field("inforom_damaged", &GpuHealth::is_inforom_damaged).reported(),
    Field("slowdown", &GpuHealth::slowdown).reported(),
    Field("nvlinks", &GpuHealth::nvlinks).reported(),
    Field("fabric", &GpuHealth::fabric).reported(),
    Field("pcie_width", &GpuHealth::pcie_width).reported(),
    Field("widest_pcie", &GpuHealth::widest_pcie).reported().quiet_if_unknown(),
    Field("vbios", &GpuHealth::vbios).reported().quiet_if_unknown(),
    Field("power_limit_w", &GpuHealth::power_limit).reported().quiet_if_unknown(),
};

template <>
inline constexpr auto kFields<RdmaPort> = std::tuple{
    Field("name", &RdmaPort::name).reported(),
    Field("state", &RdmaPort::state).reported(),
    Field("physical_state", &RdmaPort::physical_state).reported(),
    Field("link_layer", &RdmaPort::link_layer).reported(),
    Field("rate_gbps", &RdmaPort::rate).reported(),
    Field("times_down", &RdmaPort::times_down).reported(),
};

template <>
inline constexpr auto kFields<PeerCopy> = std::tuple{
    Field("from", &PeerCopy::from).reported_if([](const PeerCopy& /*copy*/) { return true; }),
    Field("to", &PeerCopy::to).reported_if([](const PeerCopy& /*copy*/) { return true; }),
    Field("direct", &PeerCopy::is_direct).reported(),
    Field("", &PeerCopy::call).reported(),
};

template <>
inline constexpr auto kFields<Health> = std::tuple{
    Field("gpus", &Health::gpus).reported(),
    Field("nvml", &Health::nvml).reported(),
    Field("ports", &Health::ports).reported(),
    Field("shared_memory_mib", &Health::shared_memory).reported(),
    Field("locked_memory_kib", &Health::locked_memory).reported(),
    Field("log", &Health::log).free_text(),
    Field("peer_copies", &Health::copies).reported(),
};

}  // namespace cuwhy
