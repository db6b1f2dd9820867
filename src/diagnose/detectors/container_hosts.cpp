#include "diagnose/detector.h"

namespace cuwhy::diagnose {

std::vector<Detector> container_host_detectors() { return {}; }

}  // namespace cuwhy::diagnose
