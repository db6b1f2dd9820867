#include "diagnose/cause.h"

namespace cuwhy::diagnose::causes::node_without_snapshot {

/// It has no rule: `fleet` knows who did not answer.
Cause cause() {
    return {
        .id = "node-without-snapshot",
        .title = msg("a node of the fleet gave no snapshot"),
        .meaning = msg("The node is down, cuwhy is not installed there, or its line came damaged. Nothing is known of "
                       "its GPUs."),
        .signs = msg("The node is named by --expect, or in an error of srun, pdsh or Ansible."),
        .cure = msg("Run \"cuwhy snapshot\" on that node. With srun, add --label, so that lines do not mix."),
    };
}

}  // namespace cuwhy::diagnose::causes::node_without_snapshot
