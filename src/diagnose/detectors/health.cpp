#include "diagnose/health.h"

#include "base/text.h"
#include "diagnose/detector.h"
#include "diagnose/evidence.h"

/// What is wrong with a node by itself. What only its peers can show is for `fleet`.
namespace cuwhy::diagnose {
namespace {

/// A GPU that was examined.
struct Patient {
    const GpuHealth* health;
    /// Null for one that NVML has lost.
    const Gpu* gpu;

    [[nodiscard]] std::string name() const { return gpu == nullptr ? "" : gpu->name; }
    [[nodiscard]] bool is_named(std::initializer_list<std::string_view> parts) const {
        return std::ranges::any_of(parts, [&](std::string_view part) { return contains(name(), part); });
    }
    [[nodiscard]] bool is_in_a_laptop() const { return is_named({"Laptop", "Max-Q", "Mobile", " MX"}); }
    /// Such a card often has a narrow slot, and may narrow its link further when it is idle.
    [[nodiscard]] bool is_for_desks() const {
        return is_in_a_laptop() || is_named({"GeForce", "TITAN", "Quadro", "RTX", "T400", "T600", "T1000"});
    }
};

const Health& health_of(const Situation& situation) {
    static const Health none;
    return situation.facts.health ? *situation.facts.health : none;
}

std::vector<Patient> patients_of(const Situation& situation) {
    const auto& gpus = situation.facts.gpus.value_or();
    std::vector<Patient> patients;
    for (const auto& health : health_of(situation).gpus) {
        const auto gpu = std::ranges::find(gpus, health.pci_address, &Gpu::pci_address);
        patients.push_back({&health, gpu == gpus.end() || health.pci_address.empty() ? nullptr : &*gpu});
    }
    return patients;
}

/// What is wrong with one GPU: the word that a cause's file tests, and the proof.
struct Sign {
    std::string kind;
    Message proof;
};

/// One lead for each kind of sign, with a line for each GPU that shows it.
Leads leads_by_sign(const Situation& situation, const std::function<Sign(const Patient&)>& sign_of) {
    struct Group {
        std::vector<std::string> addresses;
        std::vector<Evidence> lines;
        const Gpu* first = nullptr;
    };
    std::map<std::string, Group> groups;
    for (const auto& patient : patients_of(situation)) {
        auto [kind, proof] = sign_of(patient);
        if (kind.empty()) continue;
        Group& group = groups[kind];
        const auto& address = patient.health->pci_address;
        if (group.first == nullptr) group.first = patient.gpu;
        group.addresses.push_back(address);
        group.lines.push_back({verbatim(trim("GPU " + address)), std::move(proof), ""});
    }
    Leads leads;
    for (auto& [kind, group] : groups) {
        leads.push_back(
            {{{"sign", Value(kind, std::move(group.lines))}, {"addresses", join(group.addresses, ",")}}, group.first});
    }
    return leads;
}

/// Where the driver has lost the GPU too, `logged-fault` tells of it.
const Symptom* logged_fault_of(const Patient& patient, const Facts& facts) {
    const bool was_asked = facts.driver.libcuda.outcome != DriverCall::Outcome::not_tried;
    if (patient.gpu == nullptr || (was_asked && !patient.gpu->driven) || patient.gpu->probe.failed()) return nullptr;
    const auto& symptoms = facts.driver.kernel.symptoms;
    const auto found = std::ranges::find_if(symptoms, [&](const Symptom& symptom) {
        const auto address = symptom.value("address");
        return symptom.id == "hardware-fault" && !address.empty() && patient.health->pci_address.starts_with(address);
    });
    return found == symptoms.end() ? nullptr : &*found;
}

/// The gravest, since its cure covers the others.
Sign fault_of(const Patient& patient, const Facts& facts) {
    const GpuHealth& gpu = *patient.health;
    const auto recovery = gpu.recovery.value_or("none");
    if (recovery == "lost") return {"lost", msg("the driver can no longer reach it")};
    if (gpu.has_repair_failed.is(true)) return {"worn-out", msg("a bad row of its memory could not be replaced")};
    const auto request = msg("the driver asks for this recovery: {action}", {{"action", recovery}});
    if (recovery == "reboot") return {"reboot", request};
    if (gpu.uncorrected_errors.value_or(0) > 0)
        return {"memory",
                msg("memory errors that ECC could not correct: {count}", {{"count", *gpu.uncorrected_errors}})};
    if (gpu.is_repair_pending.is(true)) return {"memory", msg("bad memory will be set aside at the next reset")};
    if (recovery != "none") return {recovery == "imex" ? "imex" : "reset", request};
    if (gpu.is_inforom_damaged.is(true)) return {"inforom", msg("its InfoROM fails its checksum")};
    const Symptom* logged = logged_fault_of(patient, facts);
    return logged == nullptr ? Sign{} : Sign{"logged", verbatim(logged->text)};
}

Leads sick_gpu(const Situation& situation) {
    return leads_by_sign(situation, [&](const Patient& patient) { return fault_of(patient, situation.facts); });
}

Leads slowed_gpu(const Situation& situation) {
    return leads_by_sign(situation, [](const Patient& patient) -> Sign {
        const auto& why = patient.health->slowdown;
        // A laptop brakes its GPU to save the battery, and a desktop's card at each peak of power.
        if (patient.is_in_a_laptop()) return {};
        if (why.is("heat")) return {"heat", verbatim("HW Thermal Slowdown")};
        if (patient.is_for_desks()) return {};
        if (why.is("power-brake")) return {"power-brake", verbatim("HW Power Brake Slowdown")};
        return why.is("other") ? Sign{"other", verbatim("HW Slowdown")} : Sign{};
    });
}

/// How one GPU stands among those of its model in the node.
struct Standing {
    int own = 0;
    int best = 0;
    /// How many have more than it has, and how many do not, with itself.
    int above = 0;
    int others = 0;

    Standing(const Patient& patient, const std::vector<Patient>& all, Fact<int> GpuHealth::* fact) {
        if (!(patient.health->*fact)) return;
        own = *(patient.health->*fact);
        for (const auto& sibling : all) {
            const auto& its = sibling.health->*fact;
            if (!its || sibling.name() != patient.name()) continue;
            best = std::max(best, *its);
            ++(*its > own ? above : others);
        }
    }
};

Leads weak_link(const Situation& situation) {
    const auto all = patients_of(situation);
    auto leads = leads_by_sign(situation, [&](const Patient& patient) -> Sign {
        const Standing lanes(patient, all, &GpuHealth::pcie_width);
        const bool slot_has_more = lanes.own < patient.health->widest_pcie.value_or(0);
        if (patient.is_for_desks() || !slot_has_more || lanes.above == 0 || lanes.above < lanes.others) return {};
        return {lanes.above > lanes.others ? "pcie" : "pcie-of-half",
                msg("PCIe x{own}, where others have x{best}", {{"own", lanes.own}, {"best", lanes.best}})};
    });
    append(leads, leads_by_sign(situation, [&](const Patient& patient) -> Sign {
               const Standing links(patient, all, &GpuHealth::nvlinks);
               // MIG turns the links off, and a card in a slot has none up without a bridge.
               const bool is_on_a_board = situation.facts.driver.kernel.has_nvswitch || patient.health->fabric ||
                                          patient.is_named({"SXM", "HBM3"});
               const bool has_mig = patient.gpu != nullptr && patient.gpu->use.mig_instances;
               if (links.above <= links.others || has_mig || (links.own == 0 && !is_on_a_board)) return {};
               return {"nvlink", msg("NVLinks that are up: {own}, where others have {best}",
                                     {{"own", links.own}, {"best", links.best}})};
           }));
    return leads;
}

Leads fabric_not_joined(const Situation& situation) {
    // Where CUDA has refused to start, that tells it. Where it starts, a GPU that is alone has no use for the fabric.
    if (situation.saw("not-ready") != nullptr || (situation.driver_works() && health_of(situation).gpus.size() < 2))
        return {};
    return leads_by_sign(situation, [](const Patient& patient) -> Sign {
        const auto state = patient.health->fabric.value_or("ready");
        if (state == "ready" || (patient.gpu != nullptr && patient.gpu->use.mig_instances)) return {};
        return {state == "failed" ? "failed" : "waiting", verbatim("Fabric: " + state)};
    });
}

Leads logged_switch_fault(const Situation& situation) {
    const auto& log = health_of(situation).log;
    if (log.value_or().empty()) return {};
    return {Lead{{{"sign", Value("switch", {{msg("Kernel"), verbatim(log->back()), log.source()}})}}}};
}

bool is_infiniband(const RdmaPort& port) { return port.link_layer == "InfiniBand"; }

/// Many Ethernet cards could do RoCE, and are never asked to.
bool uses_infiniband(const Health& health) {
    return std::ranges::any_of(health.ports.value_or(),
                               [](const RdmaPort& port) { return is_infiniband(port) && port.is_active(); });
}

Leads idle_port(const Situation& situation) {
    const Health& health = health_of(situation);
    std::vector<Evidence> unmanaged;
    std::vector<Evidence> dropped;
    for (const auto& port : health.ports.value_or()) {
        if (!is_infiniband(port)) continue;
        if (port.state == "INIT") unmanaged.push_back(port_evidence(port));
        // A spare port has never been up, or was turned off.
        if (port.state == "DOWN" && port.times_down > 0 && port.physical_state != "Disabled")
            dropped.push_back(port_evidence(port));
    }
    Leads leads;
    if (!unmanaged.empty())
        leads.push_back({{{"sign", Value("no-manager", unmanaged)}, {"has_active_port", uses_infiniband(health)}}});
    if (!dropped.empty()) leads.push_back({{{"sign", Value("dropped", dropped)}}});
    return leads;
}

Leads little_locked_memory(const Situation& situation) {
    // systemd's usual limit is an eighth of the memory, which is enough. The old ones are 64 KiB to 64 MiB.
    constexpr int kEnough = 1 << 20;
    const Health& health = health_of(situation);
    if (!uses_infiniband(health) || health.locked_memory.value_or(kEnough) >= kEnough) return {};
    return {Lead{{{"sign", Value("limit", {locked_memory_evidence(health.locked_memory)})}}}};
}

Leads little_shared_memory(const Situation& situation) {
    constexpr int kEnough = 512;
    const Health& health = health_of(situation);
    if (health.gpus.size() < 2 || health.shared_memory.value_or(kEnough) >= kEnough) return {};
    return {Lead{{{"sign", Value("size", {shared_memory_evidence(health.shared_memory)})}}}};
}

Leads failed_peer_copy(const Situation& situation) {
    constexpr size_t kMostShown = 6;
    std::vector<Evidence> lines;
    for (const auto& copy : health_of(situation).copies) {
        if (copy.is_direct && copy.call.failed() && lines.size() < kMostShown) lines.push_back(copy_evidence(copy));
    }
    if (lines.empty()) return {};
    return {Lead{{{"copies", std::move(lines)}}}};
}

}  // namespace

std::vector<Detector> health_detectors() {
    return {{"sick-gpu", "sign addresses", sick_gpu},
            {"slowed-gpu", "sign addresses", slowed_gpu},
            {"weak-link", "sign addresses", weak_link},
            {"fabric-not-joined", "sign addresses", fabric_not_joined},
            {"logged-switch-fault", "sign", logged_switch_fault},
            {"idle-port", "sign has_active_port", idle_port},
            {"little-locked-memory", "sign", little_locked_memory},
            {"little-shared-memory", "sign", little_shared_memory},
            {"failed-peer-copy", "copies", failed_peer_copy}};
}

}  // namespace cuwhy::diagnose
