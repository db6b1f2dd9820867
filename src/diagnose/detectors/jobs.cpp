#include "diagnose/detector.h"

namespace cuwhy::diagnose {

std::vector<Detector> job_detectors() { return {}; }

}  // namespace cuwhy::diagnose
