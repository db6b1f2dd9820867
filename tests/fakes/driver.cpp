// Stands in for the silicon: libcuda.so.1 and libnvidia-ml.so.1 in one source, compiled against NVIDIA's headers.
//
//   FAKE_GPUS    name|major|minor|bus|product;...   in CUDA's order. NVML lists them by bus, as the real one does.
//   FAKE_DRIVER  581.57
//   FAKE_CUDA    13000
//   FAKE_FAULT   function:hang, function:crash or function:CODE
#include <cuda.h>
#include <nvml.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Device {
    std::string name;
    int major = 0;
    int minor = 0;
    unsigned bus = 0;
    unsigned product = 0;

    [[nodiscard]] std::string uuid() const {
        char text[64];
        snprintf(text, sizeof text, "GPU-%02x000000-0000-0000-0000-000000000000", bus);
        return text;
    }
};

std::string setting(const char* name) { return getenv(name) == nullptr ? "" : getenv(name); }

std::vector<Device> all_devices() {
    std::vector<Device> devices;
    std::istringstream list(setting("FAKE_GPUS"));
    for (std::string entry; std::getline(list, entry, ';');) {
        Device device{entry.substr(0, entry.find('|'))};
        sscanf(entry.c_str() + entry.find('|'), "|%d|%d|%x|%x", &device.major, &device.minor, &device.bus,
               &device.product);
        devices.push_back(device);
    }
    return devices;
}

std::vector<Device> visible_devices() {
    const auto devices = all_devices();
    if (getenv("CUDA_VISIBLE_DEVICES") == nullptr) return devices;
    std::vector<Device> visible;
    std::istringstream list(setting("CUDA_VISIBLE_DEVICES"));
    for (std::string entry; std::getline(list, entry, ',');) {
        const size_t before = visible.size();
        for (size_t i = 0; i < devices.size(); ++i) {
            if (entry == std::to_string(i) || entry == devices[i].uuid()) visible.push_back(devices[i]);
        }
        if (visible.size() == before) break;
    }
    return visible;
}

Device cuda_device(CUdevice ordinal) { return visible_devices().at(ordinal); }

Device nvml_device(nvmlDevice_t handle) {
    auto devices = all_devices();
    std::sort(devices.begin(), devices.end(), [](auto& a, auto& b) { return a.bus < b.bus; });
    return devices.at(reinterpret_cast<size_t>(handle) - 1);
}

int fault(const std::string& function) {
    const auto wanted = setting("FAKE_FAULT");
    if (!wanted.starts_with(function + ":")) return 0;
    while (wanted.ends_with(":hang")) pause();
    if (wanted.ends_with(":crash")) raise(SIGKILL);
    return std::stoi(wanted.substr(function.size() + 1));
}

}  // namespace

CUresult cuInit(unsigned) {
    // Real drivers chatter too, and it must not reach the report.
    puts("noise from the driver");
    fflush(stdout);
    if (const int code = fault("cuInit")) return CUresult(code);
    return visible_devices().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) {
    *version = std::stoi(setting("FAKE_CUDA"));
    return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
    *count = int(visible_devices().size());
    return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    *device = ordinal;
    return CUresult(fault("cuDeviceGet"));
}
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
    snprintf(name, size, "%s", cuda_device(device).name.c_str());
    return CUDA_SUCCESS;
}
CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
    snprintf(text, size, "0000:%02X:00.0", cuda_device(device).bus);
    return CUresult(fault("cuDeviceGetPCIBusId"));
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
    *uuid = {};
    uuid->bytes[0] = char(cuda_device(device).bus);
    return CUresult(fault("cuDeviceGetUuid"));
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = cuda_device(device).major;
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = cuda_device(device).minor;
    return CUDA_SUCCESS;
}

nvmlReturn_t nvmlInit() { return nvmlReturn_t(fault("nvmlInit")); }
nvmlReturn_t nvmlSystemGetDriverVersion(char* text, unsigned size) {
    snprintf(text, size, "%s", setting("FAKE_DRIVER").c_str());
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int* version) { return nvmlReturn_t(cuDriverGetVersion(version)); }
nvmlReturn_t nvmlDeviceGetCount(unsigned* count) {
    *count = unsigned(all_devices().size());
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device) {
    *device = reinterpret_cast<nvmlDevice_t>(size_t{index} + 1);
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned size) {
    snprintf(name, size, "%s", nvml_device(device).name.c_str());
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size) {
    snprintf(uuid, size, "%s", nvml_device(device).uuid().c_str());
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t* info) {
    snprintf(info->busId, sizeof info->busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, nvml_device(device).bus, 0);
    info->pciDeviceId = nvml_device(device).product << 16 | 0x10de;
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
    *major = nvml_device(device).major;
    *minor = nvml_device(device).minor;
    return NVML_SUCCESS;
}
