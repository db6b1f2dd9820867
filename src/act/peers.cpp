#include "act/peers.h"

#include <numeric>
#include <set>

#include "base/text.h"
#include "gather/machine/conversation.h"
#include "gather/machine/driver.h"

namespace cuwhy::act {
namespace {

using namespace gather::nvidia;
using Pair = std::pair<int, int>;

constexpr int kOrdinals = kMostGpus;
constexpr size_t kCopiedNumbers = 1U << 20U;
constexpr size_t kCopiedBytes = kCopiedNumbers * sizeof(uint32_t);

/// One GPU's part in a copy.
struct End {
    int ordinal = 0;
    int device = 0;
    Handle context = nullptr;
    Address buffer = 0;

    bool open(const gather::Conversation& cuda) {
        return cuda.insists<CuDevice>({"cuDeviceGet"}, &device, ordinal) &&
               cuda.insists<CuRetainContext>({"cuDevicePrimaryCtxRetain"}, &context, device) && enter(cuda) &&
               cuda.insists<CuAllocate>({"cuMemAlloc_v2"}, &buffer, kCopiedBytes);
    }
    [[nodiscard]] bool enter(const gather::Conversation& cuda) const {
        return cuda.insists<CuSetContext>({"cuCtxSetCurrent"}, context);
    }
};

bool copy_one_way(const gather::Conversation& cuda, const End& from, const End& to) {
    // Each way has numbers of its own, so what was left in a buffer cannot pass for them.
    std::vector<uint32_t> sent(kCopiedNumbers);
    std::iota(sent.begin(), sent.end(), static_cast<uint32_t>(from.ordinal * kOrdinals + to.ordinal) << 16U);
    int is_direct = 0;
    if (!from.enter(cuda) || !cuda.insists<CuCopyIn>({"cuMemcpyHtoD_v2"}, from.buffer, sent.data(), kCopiedBytes) ||
        !cuda.insists<CuCanReach>({"cuDeviceCanAccessPeer"}, &is_direct, from.device, to.device))
        return false;
    if (is_direct != 0) {
        cuda.say("direct");
        if (!cuda.insists<CuEnablePeer>({"cuCtxEnablePeerAccess"}, to.context, 0U)) return false;
    }
    std::vector<uint32_t> arrived(kCopiedNumbers);
    const bool copied =
        cuda.insists<CuCopyPeer>({"cuMemcpyPeer"}, to.buffer, to.context, from.buffer, from.context, kCopiedBytes) &&
        cuda.insists<CuWait>({"cuCtxSynchronize"}) && to.enter(cuda) &&
        cuda.insists<CuCopyBack>({"cuMemcpyDtoH_v2"}, arrived.data(), to.buffer, kCopiedBytes);
    if (copied && arrived != sent) cuda.say("miscomputed");
    return copied && arrived == sent;
}

/// The process ends just after, which frees all that this takes.
void copy_both_ways(const Child::Send& send, int ordinals) {
    gather::Conversation cuda(send);
    End first{ordinals / kOrdinals};
    End second{ordinals % kOrdinals};
    if (!cuda.load(DriverApi::cuda) || !cuda.insists<CuInit>({"cuInit"}, 0U) || !first.open(cuda) ||
        !second.open(cuda) || !copy_one_way(cuda, first, second))
        return;
    cuda.say("back");
    if (copy_one_way(cuda, second, first)) cuda.say("answered");
}

std::vector<PeerCopy> copies_of(const Pair& pair, const Child& child, bool ended) {
    const auto call = gather::read_report(child, ended, DriverApi::cuda).call;
    if (call.outcome == DriverCall::Outcome::not_tried) return {};
    std::vector<PeerCopy> copies{{.from = pair.first, .to = pair.second}};
    for (const auto line : words(child.output(), "\r\n")) {
        if (trim(line) == "direct") copies.back().is_direct = true;
        if (trim(line) != "back") continue;
        copies.back().call = {.outcome = DriverCall::Outcome::answered};
        copies.push_back({.from = pair.second, .to = pair.first});
    }
    copies.back().call = call;
    return copies;
}

/// Takes out pairs that share no GPU. They can run at once, even on GPUs that allow one process each.
std::vector<Pair> next_round(std::vector<Pair>& waiting) {
    std::vector<Pair> round;
    std::set<int> busy;
    for (const auto& pair : waiting) {
        if (busy.contains(pair.first) || busy.contains(pair.second)) continue;
        busy.insert({pair.first, pair.second});
        round.push_back(pair);
    }
    std::erase_if(waiting, [&](const Pair& pair) { return includes(round, pair); });
    return round;
}

std::vector<Pair> pairs_among(const std::vector<Gpu>& gpus) {
    std::set<int> ordinals;
    for (const auto& gpu : gpus) {
        if (gpu.ordinal && gpu.probe.outcome == DriverCall::Outcome::answered) ordinals.insert(*gpu.ordinal);
    }
    std::vector<Pair> pairs;
    for (const int first : ordinals) {
        for (auto second = ordinals.upper_bound(first); second != ordinals.end(); ++second)
            pairs.emplace_back(first, *second);
    }
    return pairs;
}

}  // namespace

const Child::Task kCopyBetween{"peers", copy_both_ways};

std::vector<PeerCopy> copy_between(const std::vector<Gpu>& gpus, Clock::duration timeout) {
    std::vector<PeerCopy> copies;
    bool has_hung = false;
    for (auto waiting = pairs_among(gpus); !waiting.empty() && !has_hung;) {
        const auto deadline = Clock::now() + timeout;
        std::vector<std::pair<Pair, Child>> tries;
        for (const auto& pair : next_round(waiting))
            tries.emplace_back(pair, Child::call(kCopyBetween, pair.first * kOrdinals + pair.second));
        for (auto& [pair, child] : tries) {
            const bool ended = child.wait_until(deadline);
            has_hung = has_hung || !ended;
            append(copies, copies_of(pair, child, ended));
        }
    }
    std::ranges::sort(copies, {}, [](const PeerCopy& copy) { return Pair(copy.from, copy.to); });
    return copies;
}

}  // namespace cuwhy::act
