#pragma once

#include "gather/machine/machine.h"
#include "model/answers.h"

namespace cuwhy::gather {

/// `check --pid`: the machine as that process has it. Throws InputError when there is no such process.
ProcessFacts read_process(const Host& host, const catalog::Catalog& catalog, int id, MachineRequest request);

}  // namespace cuwhy::gather
