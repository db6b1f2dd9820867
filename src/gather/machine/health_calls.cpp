#include "gather/machine/health_calls.h"

#include <thread>

#include "gather/machine/conversation.h"

namespace cuwhy::gather {
namespace {

using namespace nvidia;

/// The questions to one GPU. None changes anything.
class Examination {
public:
    Examination(const Conversation& nvml, NvmlDevice device) : nvml_(&nvml), device_(device) {}

    void run() const {
        PciInfo pci{};
        if (ask<NvmlPci>({"nvmlDeviceGetPciInfo_v3"}, &pci) != kSuccess) return;
        pci.address.back() = '\0';
        nvml_->say("address", pci.address.data());
        recovery();
        memory();
        slowdown();
        nvlinks();
        fabric();
        number("pcie-width", "nvmlDeviceGetCurrPcieLinkWidth");
        number("widest-pcie", "nvmlDeviceGetMaxPcieLinkWidth");
        number("power-limit", "nvmlDeviceGetEnforcedPowerLimit", 1000);
        firmware();
    }

private:
    /// Any call may be the one to tell that the GPU is beyond answering.
    template <class Signature, class... Arguments>
    int ask(Conversation::Names names, Arguments... arguments) const {
        const int result = nvml_->call<Signature>(names, device_, arguments...).value_or(kNvmlNoFunction);
        if (result == kNvmlGpuLost) nvml_->say("recovery", "lost");
        if (result == kNvmlResetRequired) nvml_->say("recovery", "reset");
        return result;
    }

    /// Nothing is said where the driver is older than the question.
    void tell(std::string_view key, int result, std::string_view value) const {
        if (result == kNvmlNoFunction || result == kNvmlInvalidArgument) return;
        if (result == kSuccess) {
            nvml_->say(key, value);
        } else {
            nvml_->say(key, result == kNvmlNotSupported ? "-" : "!" + std::to_string(result));
        }
    }

    void number(std::string_view key, const char* function, unsigned unit = 1) const {
        unsigned value = 0;
        const int result = ask<NvmlNumber>({function}, &value);
        tell(key, result, std::to_string(value / unit));
    }

    void recovery() const {
        // From 5 on, they are those of nvml.h 13.5.
        constexpr std::array kActions{"none", "reset", "reboot", "drain", "reset", "imex", "reboot", "reboot"};
        FieldValue field{};
        field.id = kRecoveryField;
        field.result = kNvmlNotSupported;
        int result = ask<NvmlFields>({"nvmlDeviceGetFieldValues"}, 1, &field);
        if (result == kNvmlGpuLost || result == kNvmlResetRequired) return;
        if (result == kSuccess) result = field.result;
        tell("recovery", result, field.number < kActions.size() ? kActions.at(field.number) : "reboot");
    }

    void memory() const {
        constexpr unsigned long long kMostCounted = 100'000'000;
        unsigned long long errors = 0;
        int result = ask<NvmlEccErrors>({"nvmlDeviceGetTotalEccErrors"}, kUncorrected, kSinceLoading, &errors);
        tell("uncorrected-errors", result, std::to_string(std::min(errors, kMostCounted)));

        unsigned corrected = 0;
        unsigned uncorrected = 0;
        unsigned pending = 0;
        unsigned failed = 0;
        result = ask<NvmlRemappedRows>({"nvmlDeviceGetRemappedRows"}, &corrected, &uncorrected, &pending, &failed);
        tell("repair-failed", result, failed == 0 ? "0" : "1");
        // Before Ampere, whole pages are retired.
        if (result == kNvmlNotSupported || result == kNvmlNoFunction)
            result = ask<NvmlNumber>({"nvmlDeviceGetRetiredPagesPendingStatus"}, &pending);
        tell("repair-pending", result, pending == 0 ? "0" : "1");
    }

    void slowdown() const {
        const auto read = [&](unsigned long long& bits) {
            return ask<NvmlMask>(
                {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"}, &bits);
        };
        unsigned long long reasons = 0;
        int result = read(reasons);
        // A change of clocks raises the bit for a moment, so only what lasts is counted.
        if (result == kSuccess && (reasons & (kHardwareSlowdown | kHeatSlowdown | kPowerBrake)) != 0) {
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
            unsigned long long later = 0;
            result = read(later);
            reasons &= later;
        }
        std::string_view why = (reasons & (kHardwareSlowdown | kIdle)) == kHardwareSlowdown ? "other" : "none";
        if ((reasons & kPowerBrake) != 0) why = "power-brake";
        if ((reasons & kHeatSlowdown) != 0) why = "heat";
        tell("slowdown", result, why);
    }

    void nvlinks() const {
        constexpr unsigned kMostLinks = 64;
        int outcome = kNvmlNotSupported;
        int count = 0;
        for (unsigned link = 0; link < kMostLinks; ++link) {
            unsigned is_up = 0;
            const int result = ask<NvmlLinkState>({"nvmlDeviceGetNvLinkState"}, link, &is_up);
            // The links of a GPU need not be numbered without gaps.
            if (result == kNvmlNotSupported || result == kNvmlInvalidArgument) continue;
            outcome = result;
            if (result != kSuccess) break;
            if (is_up != 0) ++count;
        }
        tell("nvlinks", outcome, std::to_string(count));
    }

    void fabric() const {
        VersionedFabricInfo versioned{};
        versioned.version = kFabricVersion;
        const FabricInfo& info = versioned.info;
        int result = ask<NvmlVersionedFabric>({"nvmlDeviceGetGpuFabricInfoV"}, &versioned);
        if (result == kNvmlNoFunction) result = ask<NvmlFabric>({"nvmlDeviceGetGpuFabricInfo"}, &versioned.info);
        std::string_view state = "-";
        if (info.state == kFabricNotStarted) state = "not-started";
        if (info.state == kFabricInProgress) state = "in-progress";
        if (info.state == kFabricCompleted && info.status != kNvmlNotSupported)
            state = info.status == kSuccess ? "ready" : "failed";
        tell("fabric", result, state);
    }

    void firmware() const {
        std::array<char, kTextSize + 1> version{};
        int result = ask<NvmlText>({"nvmlDeviceGetVbiosVersion"}, version.data(), kTextSize);
        tell("vbios", result, version.data());
        result = ask<NvmlValidate>({"nvmlDeviceValidateInforom"});
        tell("inforom-damaged", result == kNvmlDamagedInforom ? kSuccess : result, result == kSuccess ? "0" : "1");
    }

    const Conversation* nvml_;
    NvmlDevice device_;
};

void ask_health(const Child::Send& send, int /*argument*/) {
    Conversation nvml(send);
    unsigned count = 0;
    if (!nvml.load(DriverApi::nvml) || !nvml.insists<NvmlInit>({"nvmlInit_v2", "nvmlInit"}) ||
        !nvml.insists<NvmlCount>({"nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"}, &count))
        return;
    for (unsigned index = 0; index < std::min(count, kMostGpus); ++index) {
        NvmlDevice device = nullptr;
        const auto result =
            nvml.call<NvmlHandle>({"nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"}, index, &device);
        // Another refusal is for a GPU that this job was not given.
        const bool is_lost = result == kNvmlGpuLost || result == kNvmlUnknown;
        if (result == kSuccess || is_lost) nvml.say("gpu");
        if (is_lost) nvml.say("recovery", "lost");
        if (result == kSuccess) Examination(nvml, device).run();
    }
    nvml.say("answered");
}

}  // namespace

const Child::Task kAskHealth{"health", ask_health};

}  // namespace cuwhy::gather
