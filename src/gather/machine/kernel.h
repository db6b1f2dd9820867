#pragma once

#include "host/host.h"
#include "model/machine.h"

/// What Linux itself tells of GPUs, with or without a driver.
namespace cuwhy::gather {

struct PciBus {
    std::vector<Gpu> nvidia;
    bool has_amd_gpu = false;
    /// Windows notes it for each device.
    Fact<Version> driver;
};

/// Newer drivers put "NVIDIA " before a GPU's name.
std::string without_vendor(std::string_view name);

Fact<PciBus> read_pci_bus(const Host& host);

/// The GPUs that the loaded NVIDIA module has taken.
std::vector<Gpu> read_module_gpus(const Host& host);

Fact<Version> read_module_version(const Host& host);

}  // namespace cuwhy::gather
