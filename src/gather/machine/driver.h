#pragma once

#include "base/child.h"
#include "model/machine.h"

namespace cuwhy::gather {

/// What one of the driver's libraries said, up to where it stopped.
struct DriverReport {
    DriverCall call;
    Fact<Version> version;
    Fact<Version> cuda;
    std::vector<Gpu> gpus;
};

/// NVML writes the domain with eight digits and capitals; sysfs with four, and small letters.
std::string normal_pci_address(std::string_view address);

/// What a child has sent so far, in the lines of driver_calls.h.
DriverReport read_report(const Child& child, bool ended, DriverApi api);

/// Questions to the driver that are under way. Other facts can be gathered meanwhile.
class DriverQuery {
public:
    DriverQuery();

    /// Calls `on_slow` once if the driver needs more than a second.
    void wait(Clock::duration timeout, const std::function<void()>& on_slow);

    [[nodiscard]] DriverReport nvml() const;
    [[nodiscard]] DriverReport libcuda() const;

private:
    bool wait_until(Clock::time_point deadline);

    Clock::time_point started_ = Clock::now();
    Child nvml_;
    Child libcuda_;
    bool nvml_ended_ = false;
    bool libcuda_ended_ = false;
};

}  // namespace cuwhy::gather
