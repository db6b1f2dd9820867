#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace cuwhy::text {

/// Sixteen bytes, which one instruction compares at once.
using Lanes [[gnu::vector_size(16)]] = uint8_t;

/// The first place at which `holds(byte, next)`, or the size. `holds` takes Lanes; after the last byte comes a zero.
template <class Test>
size_t find_byte(std::string_view text, const Test& holds) {
    static_assert(std::endian::native == std::endian::little);
    constexpr size_t kStep = sizeof(Lanes);
    const auto first_among = [&](const char* start) -> size_t {
        Lanes bytes;
        Lanes next;
        std::memcpy(&bytes, start, kStep);
        std::memcpy(&next, start + 1, kStep);
        const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(holds(bytes, next));
        return static_cast<size_t>(low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
    };
    if (text.size() <= kStep) {
        std::array<char, kStep + 1> padded{};
        text.copy(padded.data(), kStep);
        return std::min(text.size(), first_among(padded.data()));
    }
    // The last step goes over some places again, so as not to read past the end.
    const size_t last_step = text.size() - kStep - 1;
    for (size_t at = 0;; at = std::min(at + kStep, last_step)) {
        if (const size_t first = first_among(&text[at]); first < kStep) return at + first;
        if (at == last_step) break;
    }
    return text.size() - (holds(Lanes{static_cast<uint8_t>(text.back())}, Lanes{})[0] != 0 ? 1 : 0);
}

}  // namespace cuwhy::text
