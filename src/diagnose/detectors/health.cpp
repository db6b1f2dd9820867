#include "diagnose/detector.h"

namespace cuwhy::diagnose {

std::vector<Detector> health_detectors() { return {}; }

}  // namespace cuwhy::diagnose
