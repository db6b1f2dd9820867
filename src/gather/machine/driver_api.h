#pragma once

#include <array>
#include <cstddef>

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

struct Memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
};

/// Its size differs between releases of the driver, but it always starts with the process's number.
struct ProcessInfo {
    unsigned id;
    std::array<unsigned long long, 15> room;
};

constexpr int kNvmlNotFound = 6;
constexpr int kNvmlNoRoom = 7;
constexpr int kNvmlProhibited = 2;

using NvmlInit = int();
using NvmlDriverVersion = int(char* text, unsigned size);
using NvmlCudaVersion = int(int* version);
using NvmlCount = int(unsigned* count);
using NvmlHandle = int(unsigned index, NvmlDevice* device);
using NvmlText = int(NvmlDevice device, char* text, unsigned size);
using NvmlPci = int(NvmlDevice device, PciInfo* info);
using NvmlCapability = int(NvmlDevice device, int* major, int* minor);
using NvmlComputeMode = int(NvmlDevice device, int* mode);
using NvmlMemory = int(NvmlDevice device, Memory* memory);
using NvmlProcesses = int(NvmlDevice device, unsigned* count, void* list);
using NvmlMigMode = int(NvmlDevice device, unsigned* current, unsigned* pending);
using NvmlNumber = int(NvmlDevice device, unsigned* number);
using NvmlSlice = int(NvmlDevice device, unsigned index, NvmlDevice* slice);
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

// For `probe` only. A handle is a context, a module, a function or a stream.
using Handle = void*;
using Address = unsigned long long;

using CuRetainContext = int(Handle* context, int device);
using CuSetContext = int(Handle context);
using CuLoadModule = int(Handle* module, const void* image);
using CuFindFunction = int(Handle* function, Handle module, const char* name);
using CuAllocate = int(Address* address, size_t size);
using CuLaunch = int(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                     unsigned block_y, unsigned block_z, unsigned shared_bytes, Handle stream, void** arguments,
                     void** extra);
using CuWait = int();
using CuCopyBack = int(void* to, Address from, size_t size);

}  // namespace cuwhy::gather::nvidia
