#pragma once

#include "host/host.h"
#include "model/health.h"

/// What a job on several GPUs needs of Linux. `Health` says what each value means.
namespace cuwhy::gather {

Fact<std::vector<RdmaPort>> read_rdma_ports(const Host& host, bool in_container);
Fact<int> read_shared_memory(const Host& host);
Fact<int> read_locked_memory(const Host& host);
Fact<std::vector<std::string>> read_switch_log(const Host& host);

}  // namespace cuwhy::gather
