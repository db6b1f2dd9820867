#pragma once

#include "model/code.h"
#include "model/fact.h"

namespace cuwhy {

enum class Os : uint8_t { gnu_linux, wsl, windows, macos };

struct System {
    Fact<Os> os;
    Fact<std::string> arch;  // x86_64, aarch64
    Fact<Version> glibc;
    Fact<std::string> distribution;  // the ID of os-release
    bool container = false;
    bool jetson = false;
    bool slurm = false;
    bool amd_gpu = false;
};

struct Gpu {
    std::string name;
    Fact<Capability> capability;
    std::string source;
    std::string uuid;
    std::string pci_address;    // 0000:01:00.0
    std::string pci_id;         // 2204
    std::string kernel_driver;  // nvidia, nouveau, vfio-pci
    /// The driver listed it, so the driver supports it.
    bool driven = false;
    /// Its number for a program started here, if the driver API listed it.
    std::optional<int> ordinal;
};

/// How a conversation with one of the driver's two libraries went.
struct DriverCall {
    enum class Outcome : uint8_t { not_tried, no_library, answered, refused, lacks_call, crashed, timed_out };

    Outcome outcome = Outcome::not_tried;
    std::string function;  // the last one that was called
    int code = 0;          // its result, when it refused
    std::string text;      // the library's or the loader's own words
};

struct Driver {
    Fact<Version> version;
    /// The newest CUDA that it knows: the "CUDA Version" of nvidia-smi.
    Fact<Version> cuda;
    /// Absent when no NVIDIA module is loaded.
    Fact<Version> kernel_module;
    DriverCall nvml;
    DriverCall libcuda;
    /// Named by a flag or by a fix, and so taken to be healthy.
    bool supposed = false;
};

struct Toolkit {
    std::string path;
    Fact<Version> version;
    Fact<Version> cudnn;
    /// Its nvcc is the one that this shell runs.
    bool on_path = false;
};

}  // namespace cuwhy
