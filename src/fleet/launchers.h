#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The lines of srun, pdsh and Ansible.
namespace cuwhy::fleet {

struct Labelled {
    std::string_view label;
    std::string_view text;
};

/// `node01: text`, or ` 7: text`. The text keeps its spaces: it may be the middle of a longer line.
std::optional<Labelled> split_label(std::string_view line);

/// `node01 | CHANGED | rc=0 >>`, with what follows the status on the same line.
std::optional<Labelled> split_ansible_heading(std::string_view line);

struct LaunchFailure {
    std::string_view host;
    /// What the node's own lines are labelled with: for srun, the number of its task.
    std::string_view label;
    std::string_view words;
};

/// `srun: error: node03: task 2: Exited with exit code 127`, or `pdsh@login: node05: ssh exited with exit code 255`
std::optional<LaunchFailure> launch_failure(const Labelled& line);

/// From a result of Ansible's in JSON: the program's output, else its errors, else Ansible's own words. Empty when the
/// line has none of them.
std::string ansible_result(std::string_view line);

std::string without_colours(std::string_view line);

}  // namespace cuwhy::fleet
