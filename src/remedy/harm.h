#pragma once

#include "model/finding.h"
#include "model/installed.h"

/// What a change of packages would do to the others.
namespace cuwhy::remedy {

/// As far as a fix names it. The installer adds what those depend on.
Exchange named_in(const Fix& fix);

/// Whether two packages of different names write the same files, as the cuDNNs for CUDA 12 and 13 do.
bool share_files(const std::string& one, const std::string& other);

/// The requirements of the packages that stay, which would no longer be met.
Dependences broken_by(const Exchange& exchange, const Dependences& dependences);

/// Takes out those of packages that only the changed ones have asked for, and returns their names. The installer
/// chooses them anew where they are still needed.
Names take_out_parts(Dependences& broken, const Exchange& exchange, const Dependences& dependences);

/// `it would break vllm (it needs torch==2.9.0)`; empty for none.
Message what_breaks(const Dependences& broken);

/// Why cuwhy must not replace one of these packages; empty when it may.
Message reason_to_spare(const Names& names, const Contents& contents);

}  // namespace cuwhy::remedy
