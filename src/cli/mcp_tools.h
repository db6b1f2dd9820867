#pragma once

#include "cli/options.h"
#include "model/json.h"

/// The commands that `mcp` offers. None changes anything, or runs a program that the caller names.
namespace cuwhy::cli {

/// For `tools/list`.
Json describe_tools();

/// For `tools/call`. Nothing for an unknown tool. `base` has the flags that the server was started with.
std::optional<Json> call_tool(const std::string& name, const Json& arguments, const Options& base);

}  // namespace cuwhy::cli
