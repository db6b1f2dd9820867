// The rules that need what only a running kernel and a real driver can show.
#include "gather/machine/kernel_log.h"
#include "machines.h"

namespace cuwhy::testing {
namespace {

using Outcome = DriverCall::Outcome;

Machine working(const std::string& gpu = "RTX 3090") {
    Machine machine({gpu}, "580.65.06");
    machine.driver.supposed = false;
    machine.driver.kernel_module = machine.driver.version;
    machine.driver.nvml = machine.driver.libcuda = {Outcome::answered};
    machine.gpus->front().driven = true;
    machine.gpus->front().ordinal = 0;
    return machine;
}

Machine refusing(int code, const std::string& gpu = "RTX 3090") {
    auto machine = working(gpu);
    machine.driver.libcuda = {Outcome::refused, "cuInit", code};
    machine.gpus->front().ordinal.reset();
    return machine;
}

Machine without_gpu_access(int code) {
    auto machine = refusing(code);
    machine.gpus->front().driven = false;
    machine.driver.nvml = {Outcome::refused, "nvmlInit_v2", 9};
    return machine;
}

}  // namespace

TEST(MachineRules, DeviceFilesThatAreClosed) {
    auto machine = refusing(100);
    machine.variables["USER"] = "kim";
    machine.driver.kernel.nodes = {{{"/dev/nvidia0", {true, ""}}, {"/dev/nvidiactl", {false, ""}, "video"}}, ""};
    EXPECT_EQ(machine.problems(), Strings{"error device-permission-denied"});
    EXPECT_EQ(machine.script(), "sudo usermod --append --groups video -- kim");

    machine.driver.kernel.nodes = {{{"/dev/nvidia0", {true, ""}}, {"/dev/nvidia1", {false, ""}, "video"}}, ""};
    EXPECT_EQ(machine.problems(), Strings{"error driver-call-failed"});
}

TEST(MachineRules, UvmCountsOnlyAfterAFailedTry) {
    auto machine = refusing(999);
    machine.driver.kernel.has_uvm = {false, ""};
    EXPECT_EQ(machine.problems(), Strings{"error driver-needs-reload"});
    EXPECT_TRUE(machine.script().starts_with("sudo nvidia-modprobe"));

    machine = working();
    machine.driver.kernel.has_uvm = {false, ""};
    EXPECT_EQ(machine.problems(), kQuiet);
}

void log(Facts& machine, const Strings& lines) {
    machine.driver.kernel.log = {lines, "dmesg"};
    machine.driver.kernel.symptoms.clear();
    gather::read_kernel_symptoms(machine.driver.kernel, catalog::Catalog());
}

TEST(MachineRules, KernelLog) {
    const Strings fault{"NVRM: Xid (PCI:0000:01:00): 79, pid=1, GPU has fallen off the bus."};
    auto machine = without_gpu_access(100);
    machine.gpus->front().pci_address = "0000:01:00.0";
    log(machine, fault);
    EXPECT_EQ(machine.problems(), Strings{"error gpu-hardware-fault"});

    machine = working();
    log(machine, fault);
    EXPECT_EQ(machine.problems(), kQuiet);
    EXPECT_TRUE(machine.notes("gpu-hardware-fault"));
    log(machine, {"NVRM: Xid (PCI:0000:01:00): 31, pid=7, name=python, MMU Fault"});
    EXPECT_FALSE(machine.notes("gpu-hardware-fault"));
}

TEST(MachineRules, AnotherJobsGpuIsNotALostOne) {
    auto machine = working();
    log(machine, {"NVRM: Xid (PCI:0000:02:00): 79, pid=1, GPU has fallen off the bus."});
    Gpu other = machine.gpus->front();
    other.pci_address = "0000:02:00.0";
    other.driven = false;
    other.ordinal.reset();
    machine.gpus->push_back(other);
    EXPECT_EQ(machine.problems(), Strings{"warning gpu-hardware-fault"});
    machine.variables["SLURM_JOB_ID"] = "7";
    EXPECT_EQ(machine.problems(), kQuiet);
}

TEST(MachineRules, FabricManager) {
    auto machine = refusing(802, "H100");
    machine.driver.kernel.has_nvswitch = true;
    machine.driver.kernel.has_fabric_manager = {false, ""};
    EXPECT_EQ(machine.problems(), Strings{"error fabric-manager-down"});
    EXPECT_TRUE(contains(render(machine.fix().summary), "580.65.06"));
    machine = working("H100");
    machine.driver.kernel.has_nvswitch = true;
    machine.driver.kernel.has_fabric_manager = {false, ""};
    EXPECT_EQ(machine.problems(), kQuiet);
}

TEST(Places, ContainerWithoutTheComputeCapability) {
    auto machine = refusing(0);
    machine.driver.libcuda = {Outcome::no_library};
    machine.system.container = true;
    EXPECT_EQ(machine.problems(), Strings{"error container-without-gpu"});
    EXPECT_TRUE(contains(render(machine.fix().summary), "NVIDIA_DRIVER_CAPABILITIES=compute"));

    machine.system.container = false;
    machine.system.distribution = {"ubuntu", ""};
    EXPECT_EQ(machine.problems(), Strings{"error driver-missing"});
    EXPECT_EQ(machine.script(), "sudo apt install libnvidia-compute-580");
}

TEST(Places, ContainerWithLibrariesAndNoDevices) {
    auto machine = without_gpu_access(100);
    machine.system.container = true;
    machine.driver.kernel.nodes = Fact<std::vector<DeviceNode>>::absent();
    EXPECT_EQ(machine.problems(), Strings{"error container-without-gpu"});
}

TEST(Places, SlurmJobThatAskedForNoGpu) {
    auto machine = without_gpu_access(100);
    machine.variables["SLURM_JOB_ID"] = "7";
    EXPECT_EQ(machine.problems(), Strings{"error gpu-hidden"});
    EXPECT_TRUE(contains(machine.script(), "--gres=gpu:1"));
    machine.variables["SLURM_JOB_GPUS"] = "0";
    EXPECT_EQ(machine.problems(), Strings{"error driver-call-failed"});
}

TEST(Places, WslNeverGetsALinuxDriver) {
    const DriverLibrary linux_copy{"/lib/libcuda.so.1", "/lib/libcuda.so.535.104.05", Via::cache};
    const DriverLibrary from_windows{"/usr/lib/wsl/lib/libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1.1", Via::path};
    auto machine = refusing(100);
    machine.system.os = {Os::wsl, ""};
    machine.driver.kernel_module = Fact<Version>::absent();
    machine.driver.libraries = {{linux_copy, from_windows}, ""};
    EXPECT_EQ(machine.problems(), Strings{"error driver-version-mismatch"});
    EXPECT_TRUE(machine.script().starts_with("export LD_LIBRARY_PATH=/usr/lib/wsl/lib"));

    machine.driver.libcuda = {Outcome::no_library};
    machine.driver.libraries = {{from_windows}, ""};
    EXPECT_EQ(machine.problems(), Strings{"error driver-missing"});
    EXPECT_TRUE(machine.script().starts_with("export LD_LIBRARY_PATH=/usr/lib/wsl/lib"));
}

}  // namespace cuwhy::testing
