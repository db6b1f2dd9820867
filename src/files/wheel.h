#pragma once

#include <functional>

#include "binary/gpu_code.h"
#include "model/fact.h"

namespace cuwhy::files {

/// Most of an environment's files, and not worth opening.
bool is_source_code(std::string_view name);

/// Unknown for a member that is damaged.
using MemberCode = Fact<std::vector<binary::Container>>;

/// Hands on the GPU code of each binary in a wheel, in the wheel's order. Nothing is unpacked to disk.
void read_wheel(ByteSource& file, binary::Depth depth,
                const std::function<void(const std::string& name, const MemberCode& code)>& take);

}  // namespace cuwhy::files
