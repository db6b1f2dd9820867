#include <array>

#include "base/text.h"
#include "base/win32.h"
#include "gather/machine/system.h"
// It needs windows.h first.
#include <setupapi.h>

namespace cuwhy::gather {
namespace {

constexpr const char* kDeviceList = "Device Manager";

/// A list of texts has NULs between them.
std::string text_property(HDEVINFO list, SP_DEVINFO_DATA& device, DWORD property) {
    std::array<wchar_t, 2048> text{};
    DWORD size = 0;
    // NOLINTNEXTLINE(*-reinterpret-cast): the call takes bytes
    auto* bytes = reinterpret_cast<BYTE*>(text.data());
    if (SetupDiGetDeviceRegistryPropertyW(list, &device, property, nullptr, bytes, sizeof text, &size) == 0) return "";
    return win32::narrow({text.data(), size / sizeof(wchar_t)});
}

Fact<Version> nvidia_driver_of(HDEVINFO list, SP_DEVINFO_DATA& device) {
    const auto key = R"(HKLM\System\CurrentControlSet\Control\Class\)" +
                     std::string(before(text_property(list, device, SPDRP_DRIVER), {"\0", 1}));
    const auto host = live_host();
    const auto version = Version::parse_plain(host->registry_text(key, "DriverVersion"));
    if (!version || version->size() != 4 || !host->registry_text(key, "ProviderName").starts_with("NVIDIA")) return {};
    return {from_device_manager(*version), kDeviceList};
}

}  // namespace

System own_system() { return {.os = {Os::windows, "cuwhy.exe"}, .arch = {"x86_64", "cuwhy.exe"}}; }

int calling_process() { return 0; }

Fact<PciBus> list_windows_devices() {
    HDEVINFO list = SetupDiGetClassDevsW(nullptr, L"PCI", nullptr, DIGCF_ALLCLASSES | DIGCF_PRESENT);
    if (list == INVALID_HANDLE_VALUE)
        return Fact<PciBus>::unknown(trouble_with(kDeviceList, verbatim(win32::last_error())));
    PciBus bus;
    SP_DEVINFO_DATA device{.cbSize = sizeof(SP_DEVINFO_DATA)};
    for (DWORD index = 0; SetupDiEnumDeviceInfo(list, index, &device) != 0; ++index) {
        // Such as PCI\VEN_10DE&DEV_1C03&CC_030000. The same vendors also make audio, USB and bridge functions.
        const auto ids =
            lower(text_property(list, device, SPDRP_HARDWAREID) + text_property(list, device, SPDRP_COMPATIBLEIDS));
        if (!contains(ids, "&cc_03")) continue;
        bus.has_amd_gpu = bus.has_amd_gpu || contains(ids, "ven_1002");
        if (!contains(ids, "ven_10de")) continue;
        bus.nvidia.push_back({.source = kDeviceList, .pci_id = std::string(after(ids, "dev_").substr(0, 4))});
        bus.driver.fill_from(nvidia_driver_of(list, device));
    }
    SetupDiDestroyDeviceInfoList(list);
    return {std::move(bus), kDeviceList};
}

void make_room_for_threads() {}

}  // namespace cuwhy::gather
