#include "diagnose/context.h"

namespace cuwhy::diagnose::causes {
namespace {

void interpret(const Situation& /*situation*/, const Symptom& /*symptom*/, Finding& finding) {
    finding.summary = msg("this user may not open the GPU's device files");
    finding.fix = Fix{.summary = msg("see which group owns them, and have yourself added to it"),
                      .commands = {Command::of({"ls", "-l", "/dev/nvidiactl"})},
                      .remarks = {msg("It is usually \"video\": sudo usermod -aG video YOUR_NAME, then log in again. A "
                                      "container needs --group-add, and under SELinux --security-opt label=disable.")}};
}

}  // namespace

Cause device_permission_denied() {
    return {
        .id = "device-permission-denied",
        .stage = Stage::devices,
        .shown_by = {{"no-permission", 88}, {"blocked-by-system", 40}, {"no-device", 0}},
        .title = msg("the user may not open the GPU"),
        .meaning =
            msg("Programs reach the GPU through /dev/nvidia*. Some systems let only one group open those files."),
        .signs = msg("\"Failed to initialize NVML: Insufficient Permissions\". It works with sudo."),
        .cure = msg("Join the group that owns the files, and log in again."),
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes
