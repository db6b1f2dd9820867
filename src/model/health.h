#pragma once

#include <vector>

#include "model/machine.h"

namespace cuwhy {

/// What NVML and sysfs tell of one GPU's condition. A fact is absent where the GPU has no such part.
struct GpuHealth {
    /// As in its `Gpu`. A GPU that NVML has lost has none.
    std::string pci_address;

    /// What the driver asks for: `none`, `reset`, `reboot`, `drain` or `imex`. It is `lost` where the GPU is gone.
    Fact<std::string> recovery;
    /// Of ECC, since the driver was loaded.
    Fact<int> uncorrected_errors;
    /// Bad rows or pages of its memory will be set aside at the next reset.
    Fact<bool> is_repair_pending;
    /// A bad row had no spare one left.
    Fact<bool> has_repair_failed;
    Fact<bool> is_inforom_damaged;
    /// Why the hardware holds its clocks down: `none`, `heat`, `power-brake` or `other`.
    Fact<std::string> slowdown;

    /// How many are up.
    Fact<int> nvlinks;
    /// Its joining of the NVSwitches: `not-started`, `in-progress`, `failed` or `ready`.
    Fact<std::string> fabric;
    /// In lanes: as the link was trained, and the most that both the GPU and its slot have.
    Fact<int> pcie_width;
    Fact<int> widest_pcie;

    Fact<std::string> vbios;
    /// In watts.
    Fact<int> power_limit;
};

/// A port of InfiniBand or RoCE.
struct RdmaPort {
    /// `mlx5_0:1`, as NCCL_IB_HCA has it.
    std::string name;
    /// `ACTIVE`, `INIT`, `ARMED` or `DOWN`.
    std::string state;
    /// `LinkUp`, `Polling`, `Disabled`
    std::string physical_state;
    /// `InfiniBand` or `Ethernet`.
    std::string link_layer;
    /// In Gb/s. It means nothing unless the port is active.
    int rate = 0;
    /// Since the counters were cleared.
    int times_down = 0;

    [[nodiscard]] bool is_active() const { return state == "ACTIVE"; }
};

/// A copy of `probe --peers`, between the GPUs of these ordinals.
struct PeerCopy {
    int from = 0;
    int to = 0;
    /// It got as far as the direct path. GPUs that have none copy through main memory.
    bool is_direct = false;
    DriverCall call;

    [[nodiscard]] std::string route() const { return "GPU " + std::to_string(from) + " -> GPU " + std::to_string(to); }
};

/// The signs of wear and failure in a node and its GPUs. How `probe`'s kernel went is in each `Gpu`.
struct Health {
    std::vector<GpuHealth> gpus;
    /// The talk that gave them. Its failure is why the facts that came later are missing.
    DriverCall nvml;
    /// Absent where there is no such adapter.
    Fact<std::vector<RdmaPort>> ports;
    /// The size of /dev/shm, in MiB.
    Fact<int> shared_memory;
    /// `ulimit -l`, in KiB. Absent where there is no limit.
    Fact<int> locked_memory;
    /// The kernel's last lines about faults of NVSwitches. Those about GPUs are in `KernelState`.
    Fact<std::vector<std::string>> log;
    std::vector<PeerCopy> copies;
};

}  // namespace cuwhy
