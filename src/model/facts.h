#pragma once

#include <map>

#include "model/container_host.h"
#include "model/health.h"
#include "model/installed.h"
#include "model/machine.h"
#include "model/python.h"
#include "model/symptom.h"

namespace cuwhy {

struct Unknown {
    std::string fact;
    Message why;
};

using Variables = std::map<std::string, std::string, std::less<>>;

struct Conflict {
    std::string text;
    std::string machine;
};

/// Another Python of the working folder, in which a check has found an error.
struct BrokenPython {
    std::string name;
    std::string executable;
    std::string cause;
    /// It is a kernel that is started with other variables than the shell's.
    bool has_own_variables = false;
};

/// One situation, as it was observed. Whatever follows from it is worked out elsewhere, so that a fix can be tried
/// on a copy. Each member, here and in the structs within, has a line in facts_fields.h.
struct Facts {
    System system;
    /// Absent when there is no NVIDIA GPU.
    Fact<std::vector<Gpu>> gpus;
    Driver driver;
    std::vector<Toolkit> toolkits;
    std::optional<BuildTools> build_tools;
    std::optional<ContainerHost> container_host;
    std::optional<Health> health;
    Linking linking;

    Fact<Python> python;
    /// Only those that matter to CUDA. The frameworks come first.
    Fact<std::vector<Package>> packages;
    /// What other packages ask of those.
    Dependences dependences;
    std::vector<OtherPython> other_pythons;
    std::vector<BrokenPython> broken_pythons;
    bool uv_on_path = false;

    /// The few variables that matter, where they are set.
    Variables variables;
    /// What could not be read and has no Fact of its own.
    std::vector<Unknown> unread;

    /// In the order in which they were printed.
    std::vector<Symptom> symptoms;
    /// It all comes from a text, which may be about two machines, or be misread.
    bool hearsay = false;
    /// Where the text and the machine that was read beside it disagree.
    std::vector<Conflict> conflicts;
    /// What `cuwhy run` started, and whether it had moved that to the CPU.
    std::vector<std::string> command;
    bool ran_on_cpu = false;

    /// The first symptom with this id.
    [[nodiscard]] const Symptom* saw(std::string_view id) const;
    [[nodiscard]] const Package* package(std::string_view name) const;
    [[nodiscard]] const std::string* variable(std::string_view name) const;
    [[nodiscard]] std::optional<Version> python_version() const;
    /// The one that PyTorch takes for an extension: CUDA_HOME's, else that of nvcc, else /usr/local/cuda.
    [[nodiscard]] const Toolkit* compiling_toolkit() const;
};

/// Every fact that was looked for and could not be had, with the reason.
std::vector<Unknown> unknowns(const Facts& facts);

/// One situation from two sources. Where both speak, `stronger` wins.
Facts merge(const Facts& stronger, const Facts& weaker);

/// Takes out of `text` what `machine` says as well or better, and records where they disagree. What is left wins a
/// merge.
Facts without_what_is_known(Facts text, const Facts& machine);

}  // namespace cuwhy
