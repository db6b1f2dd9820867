#pragma once

#include "catalog/catalog.h"

/// What the name of a library's file tells.
namespace cuwhy::catalog {

/// `libcublasLt.so.12` and `cublas64_12.dll` are both part of cuBLAS.
struct CudaLibrary {
    std::string part;
    std::string soname;
};

CudaLibrary identify(const std::string& file);

/// The last CUDA release whose library has this name. Nothing for a name that serves two majors.
std::optional<Version> cuda_that_has(const CudaLibrary& library, const Catalog& catalog);

}  // namespace cuwhy::catalog
