#include "model/container_host.h"

#include <algorithm>

namespace cuwhy {

bool blames_container_host(const std::vector<Symptom>& symptoms) {
    const auto saw = [&](const char* id) { return std::ranges::find(symptoms, id, &Symptom::id) != symptoms.end(); };
    return std::ranges::any_of(std::array{"container-toolkit", "container-refused", "old-container-tools"}, saw) ||
           (saw("in-container") &&
            std::ranges::any_of(std::array{"nvml-unknown", "no-permission", "driver-file-not-handed-in"}, saw));
}

}  // namespace cuwhy
