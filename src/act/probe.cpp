#include "act/probe.h"

#include "base/text.h"
#include "gather/machine/conversation.h"
#include "gather/machine/driver.h"

namespace cuwhy::act {
namespace {

using namespace gather::nvidia;

constexpr unsigned kThreads = 256;
constexpr uint32_t kFactor = 2'654'435'761;

/// The process ends just after, which frees all that this takes.
void run_kernel(const Child::Send& send, int ordinal) {
    gather::Conversation cuda(send);
    if (!cuda.load(DriverApi::cuda)) return;
    const std::string ptx(probe_files().at("kernel.ptx"));
    int device = 0;
    Handle context = nullptr;
    Handle module = nullptr;
    Handle kernel = nullptr;
    Address address = 0;
    uint32_t factor = kFactor;
    std::array<void*, 2> arguments{&address, &factor};
    std::array<uint32_t, kThreads> numbers{};
    const bool ran = cuda.insists<CuInit>({"cuInit"}, 0U) &&
                     cuda.insists<CuDevice>({"cuDeviceGet"}, &device, ordinal) &&
                     cuda.insists<CuRetainContext>({"cuDevicePrimaryCtxRetain"}, &context, device) &&
                     cuda.insists<CuSetContext>({"cuCtxSetCurrent"}, context) &&
                     cuda.insists<CuLoadModule>({"cuModuleLoadData"}, &module, ptx.c_str()) &&
                     cuda.insists<CuFindFunction>({"cuModuleGetFunction"}, &kernel, module, "fill") &&
                     cuda.insists<CuAllocate>({"cuMemAlloc_v2"}, &address, sizeof numbers) &&
                     cuda.insists<CuLaunch>({"cuLaunchKernel"}, kernel, 1U, 1U, 1U, kThreads, 1U, 1U, 0U, nullptr,
                                            arguments.data(), nullptr) &&
                     cuda.insists<CuWait>({"cuCtxSynchronize"}) &&
                     cuda.insists<CuCopyBack>({"cuMemcpyDtoH_v2"}, numbers.data(), address, sizeof numbers);
    if (!ran) return;
    uint32_t thread = 0;
    cuda.say(std::ranges::all_of(numbers, [&](uint32_t number) { return number == thread++ * kFactor + 1; })
                 ? "answered"
                 : "miscomputed");
}

}  // namespace

const Child::Task kRunKernel{"kernel", run_kernel};

void probe_gpus(std::vector<Gpu>& gpus, Clock::duration timeout) {
    const auto deadline = Clock::now() + timeout;
    std::vector<std::pair<Gpu*, Child>> tries;
    for (auto& gpu : gpus) {
        if (!gpu.ordinal) continue;
        tries.emplace_back(&gpu, Child::call(kRunKernel, *gpu.ordinal));
    }
    for (auto& [gpu, child] : tries) {
        const bool ended = child.wait_until(deadline);
        gpu->probe = gather::read_report(child, ended, DriverApi::cuda).call;
    }
}

FrameworkRun probe_framework(const std::string& python, const Package& framework, const std::string& steps,
                             const Gpu& gpu, Clock::duration timeout) {
    // -B: leave no compiled files behind.
    auto child = Child::run({python, "-B", "-c", std::string(probe_files().at("framework.py")), steps,
                             std::to_string(gpu.ordinal.value_or(0))});
    FrameworkRun run{.timed_out = !child.wait_until(Clock::now() + timeout)};
    for (const auto line : words(child.output(), "\r\n")) {
        if (line.starts_with("cuwhy-starts "))
            run.trials.push_back({gpu.name, framework.name, std::string(after(line, " "))});
        if (line.starts_with("cuwhy-passed ") && !run.trials.empty()) run.trials.back().passed = true;
        if (line == "cuwhy-done") run.passed = true;
        if (!line.starts_with("cuwhy-")) run.output.append(line).append("\n");
    }
    if (run.trials.empty()) run.trials.push_back({gpu.name, framework.name, "import"});
    return run;
}

}  // namespace cuwhy::act
