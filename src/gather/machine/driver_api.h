#pragma once

#include <array>

/// The few calls of NVIDIA's two driver libraries that cuwhy makes, declared from their public manuals so that
/// building needs no CUDA toolkit. tests/fakes/declarations.cpp compares them with NVIDIA's headers.
namespace cuwhy::gather::nvidia {

constexpr int kSuccess = 0;
constexpr unsigned kTextSize = 96;

// libnvidia-ml.so.1
struct OpaqueDevice;
using NvmlDevice = OpaqueDevice*;

struct PciInfo {
    std::array<char, 16> short_address;
    unsigned domain;
    unsigned bus;
    unsigned device;
    unsigned product_and_vendor;
    unsigned subsystem;
    std::array<char, 32> address;
};

using NvmlInit = int();
using NvmlDriverVersion = int(char* text, unsigned size);
using NvmlCudaVersion = int(int* version);
using NvmlCount = int(unsigned* count);
using NvmlHandle = int(unsigned index, NvmlDevice* device);
using NvmlText = int(NvmlDevice device, char* text, unsigned size);
using NvmlPci = int(NvmlDevice device, PciInfo* info);
using NvmlCapability = int(NvmlDevice device, int* major, int* minor);
using NvmlErrorText = const char*(int result);

// libcuda.so.1
struct Uuid {
    std::array<unsigned char, 16> bytes;
};

constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

using CuInit = int(unsigned flags);
using CuNumber = int(int* number);
using CuDevice = int(int* device, int ordinal);
using CuText = int(char* text, int size, int device);
using CuAttribute = int(int* value, int attribute, int device);
using CuUuid = int(Uuid* uuid, int device);
using CuErrorName = int(int result, const char** name);

}  // namespace cuwhy::gather::nvidia
