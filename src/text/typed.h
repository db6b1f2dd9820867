#pragma once

#include "text/course.h"

namespace cuwhy::text {

/// The words of the command that starts at a match, with tabs between them. It is empty unless a prompt or nothing
/// stands before it, and it can be shown again as it is: whole, plain, and with no secret.
std::string typed_command(const Setting& setting);

}  // namespace cuwhy::text
