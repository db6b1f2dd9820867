#include "base/text.h"
#include "diagnose/commands.h"

namespace cuwhy::diagnose::causes::device_permission_denied {
namespace {

/// One GPU of several may be closed on purpose.
const DeviceNode* node_in_the_way(const std::vector<DeviceNode>& nodes) {
    const auto is_a_gpus = [](const DeviceNode& node) { return is_digit(node.path.back()); };
    const bool one_is_open =
        std::ranges::any_of(nodes, [&](const DeviceNode& node) { return is_a_gpus(node) && !node.may_open.is(false); });
    const auto found = std::ranges::find_if(
        nodes, [&](const DeviceNode& node) { return node.may_open.is(false) && (!is_a_gpus(node) || !one_is_open); });
    return found == nodes.end() ? nullptr : &*found;
}

Findings detect(const Situation& situation) {
    const Facts& facts = situation.facts;
    const DeviceNode* node =
        facts.driver.kernel.nodes && !situation.driver_works() ? node_in_the_way(*facts.driver.kernel.nodes) : nullptr;
    if (node == nullptr) return {};
    const std::vector<Argument> names{{"file", node->path}, {"group", node->group}};
    Finding finding{
        .summary = msg("this user may not open the GPU's device files"),
        .evidence = {{msg("Device"),
                      node->group.empty() ? verbatim(node->path) : msg("{file} is only for the group {group}", names),
                      ""}},
        .fix = Fix{.summary = msg("have an administrator open them to you"),
                   .remarks = {msg("Their owner and mode come from the options NVreg_DeviceFileGID and "
                                   "NVreg_DeviceFileMode, in /etc/modprobe.d.")}}};
    const auto* user = facts.variable("USER");
    if (facts.system.container) {
        finding.fix = Fix{
            .summary = msg("start the container with --group-add and the number of the group that owns {file}", names)};
    } else if (!node->group.empty() && node->group != "root" && user != nullptr) {
        finding.fix = Fix{.summary = msg("join the group {group}, then log out and in again", names),
                          .commands = {as_root({"usermod", "--append", "--groups", node->group, "--", *user})}};
    }
    return {finding};
}

void interpret(const Situation& /*situation*/, const Symptom& /*symptom*/, Finding& finding) {
    finding.summary = msg("this user may not open the GPU's device files");
    finding.fix = Fix{.summary = msg("see which group owns them, and have yourself added to it"),
                      .commands = {Command::of({"ls", "-l", "/dev/nvidiactl"})},
                      .remarks = {msg("It is usually \"video\": sudo usermod -aG video YOUR_NAME, then log in again. A "
                                      "container needs --group-add, and under SELinux --security-opt label=disable.")}};
}

}  // namespace

Cause cause() {
    return {
        .id = "device-permission-denied",
        .stage = Stage::devices,
        .shown_by = {{"no-permission", 88}, {"blocked-by-system", 40}, {"no-device", 0}},
        .title = msg("the user may not open the GPU"),
        .meaning =
            msg("Programs reach the GPU through /dev/nvidia*. Some systems let only one group open those files."),
        .signs = msg("\"Failed to initialize NVML: Insufficient Permissions\". It works with sudo."),
        .cure = msg("Join the group that owns the files, and log in again."),
        .detect = detect,
        .interpret = interpret,
    };
}

}  // namespace cuwhy::diagnose::causes::device_permission_denied
