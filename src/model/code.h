#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/version.h"

namespace cuwhy {

/// A compute capability, as NVIDIA's compiler numbers it: 86 is 8.6 and 121 is 12.1.
struct Capability {
    int number = 0;

    static Capability of(int major, int minor) { return {major * 10 + minor}; }
    /// `8.6`
    static std::optional<Capability> parse(std::string_view text);

    [[nodiscard]] int generation() const { return number / 10; }
    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::string sm() const { return "sm_" + std::to_string(number); }

    auto operator<=>(const Capability&) const = default;
};

/// What one image of GPU code was compiled for.
struct Target {
    enum class Kind : uint8_t { cubin, ptx };

    Kind kind = Kind::cubin;
    Capability capability;
    char suffix = '\0';  // 'a': this capability only; 'f': this family only
    int isa = 0;         // of PTX, where it was read: 85 for 8.5
    bool zstd = false;

    /// `sm_90a`, `compute_120`
    static std::optional<Target> parse(std::string_view text);
    [[nodiscard]] std::string name() const;

    auto operator<=>(const Target&) const = default;
};

/// The same kernels, compiled for several targets. A GPU needs one of them.
using CodeSet = std::vector<Target>;

/// Nothing if one of the names is no target.
std::optional<CodeSet> parse_targets(std::string_view names);
std::vector<std::string> target_names(const CodeSet& code, Target::Kind kind);

/// The GPU code of a file. A GPU may be served by some parts and not by others, so they are not merged.
struct CodePart {
    CodeSet targets;
    int count = 1;
};
using GpuCode = std::vector<CodePart>;

CodeSet targets_in_any_part(const GpuCode& code);
CodeSet targets_in_most_parts(const GpuCode& code);

}  // namespace cuwhy
