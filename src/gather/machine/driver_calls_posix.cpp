#include <dlfcn.h>

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "gather/machine/driver_api.h"
#include "gather/machine/driver_calls.h"

namespace cuwhy::gather {
namespace {

using namespace nvidia;
using Names = std::initializer_list<const char*>;
/// With room for a NUL that the library may leave out.
using Text = std::array<char, kTextSize + 1>;

constexpr unsigned kMostGpus = 256;

class Conversation {
public:
    explicit Conversation(const Child::Send& send) : send_(&send) {}

    void say(std::string_view key, std::string_view value = "") const {
        (*send_)(std::string(key) + " " + replace_all(value, "\n", " ") + "\n");
    }

    bool load(const std::string& name) {
        say("call", "dlopen");
        library_ = dlopen(name.c_str(), RTLD_LAZY);
        if (library_ != nullptr) return true;
        say("text", dlerror());
        say("no-library");
        return false;
    }

    template <class Signature>
    Signature* find(const char* name) const {
        return reinterpret_cast<Signature*>(dlsym(library_, name));  // NOLINT(*-reinterpret-cast): as dlsym demands
    }

    /// Calls the first of these that the library has. Nothing if it has none.
    template <class Signature, class... Arguments>
    std::optional<int> call(Names names, Arguments... arguments) const {
        for (const char* name : names) {
            if (auto* function = find<Signature>(name)) {
                say("call", name);
                return function(arguments...);
            }
        }
        say("call", *names.begin());
        return std::nullopt;
    }

    template <class Signature, class... Arguments>
    bool succeeds(Names names, Arguments... arguments) const {
        return call<Signature>(names, arguments...) == kSuccess;
    }

    void give_up(std::optional<int> result, const char* words) const {
        if (words != nullptr) say("text", words);
        say(result ? "refused" : "lacks", std::to_string(result.value_or(0)));
    }

private:
    const Child::Send* send_;
    void* library_ = nullptr;
};

std::string hex(unsigned value, size_t digits) {
    std::string text(digits, '0');
    for (; digits > 0; value >>= 4U) text[--digits] = std::string_view("0123456789abcdef")[value & 15U];
    return text;
}

std::string uuid_text(const Uuid& uuid) {
    std::string text = "GPU";
    for (size_t i = 0; i < uuid.bytes.size(); ++i) {
        if (includes(std::array<size_t, 5>{0, 4, 6, 8, 10}, i)) text += '-';
        text += hex(uuid.bytes.at(i), 2);
    }
    return text;
}

std::string capability_text(int major, int minor) { return std::to_string(major) + "." + std::to_string(minor); }

void describe_nvml_device(const Conversation& nvml, NvmlDevice device) {
    nvml.say("gpu");
    Text text{};
    if (nvml.succeeds<NvmlText>({"nvmlDeviceGetName"}, device, text.data(), kTextSize)) nvml.say("name", text.data());
    if (nvml.succeeds<NvmlText>({"nvmlDeviceGetUUID"}, device, text.data(), kTextSize)) nvml.say("uuid", text.data());
    PciInfo pci{};
    if (nvml.succeeds<NvmlPci>({"nvmlDeviceGetPciInfo_v3"}, device, &pci)) {
        pci.address.back() = '\0';
        nvml.say("address", pci.address.data());
        if (pci.product_and_vendor != 0) nvml.say("product", hex(pci.product_and_vendor >> 16U, 4));
    }
    int major = 0;
    int minor = 0;
    if (nvml.succeeds<NvmlCapability>({"nvmlDeviceGetCudaComputeCapability"}, device, &major, &minor)) {
        nvml.say("capability", capability_text(major, minor));
    }
}

void describe_cuda_device(const Conversation& cuda, int device) {
    cuda.say("gpu");
    Text text{};
    constexpr int kSize = kTextSize;
    if (cuda.succeeds<CuText>({"cuDeviceGetName"}, text.data(), kSize, device)) cuda.say("name", text.data());
    if (cuda.succeeds<CuText>({"cuDeviceGetPCIBusId"}, text.data(), kSize, device)) cuda.say("address", text.data());
    // The older call names the whole GPU, as NVML does, where the newer one names a MIG slice.
    Uuid uuid{};
    if (cuda.succeeds<CuUuid>({"cuDeviceGetUuid", "cuDeviceGetUuid_v2"}, &uuid, device))
        cuda.say("uuid", uuid_text(uuid));
    int major = 0;
    int minor = 0;
    if (cuda.succeeds<CuAttribute>({"cuDeviceGetAttribute"}, &major, kCapabilityMajor, device) &&
        cuda.succeeds<CuAttribute>({"cuDeviceGetAttribute"}, &minor, kCapabilityMinor, device)) {
        cuda.say("capability", capability_text(major, minor));
    }
}

}  // namespace

void ask_nvml(const Child::Send& send) {
    Conversation nvml(send);
    if (!nvml.load("libnvidia-ml.so.1")) return;
    const auto failed = [&](std::optional<int> result) {
        if (result == kSuccess) return false;
        auto* explain = nvml.find<NvmlErrorText>("nvmlErrorString");
        nvml.give_up(result, result && explain != nullptr ? explain(*result) : nullptr);
        return true;
    };
    if (failed(nvml.call<NvmlInit>({"nvmlInit_v2", "nvmlInit"}))) return;

    Text text{};
    if (nvml.succeeds<NvmlDriverVersion>({"nvmlSystemGetDriverVersion"}, text.data(), kTextSize))
        nvml.say("version", text.data());
    int cuda = 0;
    if (nvml.succeeds<NvmlCudaVersion>({"nvmlSystemGetCudaDriverVersion_v2", "nvmlSystemGetCudaDriverVersion"},
                                       &cuda)) {
        nvml.say("cuda", std::to_string(cuda));
    }
    unsigned count = 0;
    if (failed(nvml.call<NvmlCount>({"nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"}, &count))) return;
    for (unsigned index = 0; index < std::min(count, kMostGpus); ++index) {
        NvmlDevice device = nullptr;
        if (nvml.succeeds<NvmlHandle>({"nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"}, index,
                                      &device)) {
            describe_nvml_device(nvml, device);
        }
    }
    nvml.say("answered");
}

void ask_libcuda(const Child::Send& send) {
    Conversation cuda(send);
    if (!cuda.load("libcuda.so.1")) return;
    const auto failed = [&](std::optional<int> result) {
        if (result == kSuccess) return false;
        const char* name = nullptr;
        if (auto* explain = cuda.find<CuErrorName>("cuGetErrorName"); result && explain != nullptr)
            explain(*result, &name);
        cuda.give_up(result, name);
        return true;
    };
    // It answers before cuInit, and so also when cuInit fails.
    int version = 0;
    if (cuda.succeeds<CuNumber>({"cuDriverGetVersion"}, &version)) cuda.say("cuda", std::to_string(version));

    int count = 0;
    if (failed(cuda.call<CuInit>({"cuInit"}, 0U)) || failed(cuda.call<CuNumber>({"cuDeviceGetCount"}, &count))) return;
    for (int ordinal = 0; ordinal < std::min<int>(count, kMostGpus); ++ordinal) {
        int device = 0;
        if (failed(cuda.call<CuDevice>({"cuDeviceGet"}, &device, ordinal))) return;
        describe_cuda_device(cuda, device);
    }
    cuda.say("answered");
}

}  // namespace cuwhy::gather
