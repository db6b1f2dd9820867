#include "cli/command.h"

namespace cuwhy::cli {

const std::vector<CommandSpec>& all_commands() {
    static const std::vector commands{check_command(), explain_command(),  run_command(),        probe_command(),
                                      env_command(),   pick_command(),     lint_command(),       fix_command(),
                                      scan_command(),  snapshot_command(), diff_command(),       fleet_command(),
                                      doc_command(),   mcp_command(),      completions_command()};
    return commands;
}

}  // namespace cuwhy::cli
