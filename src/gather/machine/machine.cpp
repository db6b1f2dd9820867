#include "gather/machine/machine.h"

#include "gather/machine/gpus.h"
#include "gather/machine/system.h"
#include "gather/machine/toolkits.h"
#include "gather/python/environment.h"

namespace cuwhy::gather {

Facts read_machine(const Host& host, const catalog::Catalog& catalog, const MachineRequest& request) {
    std::optional<DriverQuery> query;
    if (request.want_gpus && host.is_live()) query.emplace();

    Facts facts;
    facts.system = read_system(host);
    for (const auto* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "PYTHONPATH", "SLURM_JOB_ID"}) {
        if (auto value = host.variable(name)) facts.variables.emplace(name, std::move(*value));
    }
    read_python_environment(host, request.python, facts);
    facts.toolkits = read_toolkits(host, facts.python);

    if (query) {
        query->wait(request.driver_timeout, request.on_slow_driver);
        read_gpus(host, catalog, query->nvml(), query->libcuda(), facts);
    } else if (request.want_gpus) {
        read_gpus(host, catalog, {}, {}, facts);
    }
    return facts;
}

}  // namespace cuwhy::gather
