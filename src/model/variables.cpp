#include "model/variables.h"

#include "base/text.h"

namespace cuwhy {
namespace {

constexpr std::array kDeviceVariables{"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY",
                                      "NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES"};

constexpr std::string_view kNcclHardware =
    "NCCL_SOCKET_IFNAME NCCL_OOB_NET_IFNAME NCCL_IB_HCA NCCL_IB_GID_INDEX NCCL_TOPO_FILE NCCL_GRAPH_FILE";

constexpr std::string_view kNcclSettings =
    "NCCL_ALGO NCCL_PROTO NCCL_BUFFSIZE NCCL_NTHREADS NCCL_MIN_NCHANNELS NCCL_MAX_NCHANNELS NCCL_MIN_CTAS "
    "NCCL_MAX_CTAS NCCL_NET NCCL_NET_PLUGIN NCCL_TUNER_PLUGIN NCCL_NET_GDR_LEVEL NCCL_NET_GDR_READ NCCL_CROSS_NIC "
    "NCCL_OOB_NET_ENABLE NCCL_SOCKET_FAMILY NCCL_SOCKET_NTHREADS NCCL_NSOCKS_PERTHREAD NCCL_IB_DISABLE "
    "NCCL_IB_TIMEOUT NCCL_IB_RETRY_CNT NCCL_IB_SL NCCL_IB_TC NCCL_IB_PKEY NCCL_IB_ADDR_FAMILY NCCL_IB_ROCE_VERSION_NUM "
    "NCCL_IB_QPS_PER_CONNECTION NCCL_IB_SPLIT_DATA_ON_QPS NCCL_IB_ADAPTIVE_ROUTING NCCL_IB_PCI_RELAXED_ORDERING "
    "NCCL_IB_MERGE_NICS NCCL_P2P_DISABLE NCCL_P2P_DIRECT_DISABLE NCCL_P2P_LEVEL NCCL_P2P_NET_CHUNKSIZE "
    "NCCL_SHM_DISABLE NCCL_PXN_DISABLE NCCL_NVB_DISABLE NCCL_NVLS_ENABLE NCCL_MNNVL_ENABLE NCCL_COLLNET_ENABLE "
    "NCCL_CUMEM_ENABLE NCCL_CUMEM_HOST_ENABLE NCCL_DMABUF_ENABLE NCCL_IGNORE_CPU_AFFINITY NCCL_LAUNCH_MODE";

}  // namespace

const std::vector<std::string_view>& nccl_variables() {
    static const auto names = [] {
        auto all = words(kNcclHardware);
        append(all, words(kNcclSettings));
        return all;
    }();
    return names;
}

bool names_hardware(std::string_view name) { return includes(words(kNcclHardware), name); }

std::vector<std::string_view> kept_variables() {
    std::vector<std::string_view> names{"USER", "HOME", "PATH", "CC", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    names.insert(names.end(), kComparedVariables.begin(), kComparedVariables.end());
    append(names, nccl_variables());
    for (const std::string_view name : kDeviceVariables) add_once(names, name);
    for (const auto& scheduler : kSchedulers) {
        names.push_back(scheduler.job_variable);
        append(names, words(scheduler.gpu_variables));
    }
    return names;
}

bool is_scheduler_variable(std::string_view name) {
    return std::ranges::any_of(kSchedulers, [&](const Scheduler& scheduler) {
        return scheduler.job_variable == name || includes(words(scheduler.gpu_variables), name);
    });
}

bool goes_with_the_gpus(std::string_view name) {
    return includes(kDeviceVariables, name) || is_scheduler_variable(name);
}

}  // namespace cuwhy
