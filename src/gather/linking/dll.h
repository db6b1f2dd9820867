#pragma once

#include "host/host.h"
#include "model/linking.h"

/// What the loader of Windows reads.
namespace cuwhy::gather {

LoaderSetup windows_loader_setup(const Host& host);

/// Without a whole Windows to look in, as in a part of a tree, only CUDA's own DLLs can be said to be missing.
bool has_system_dlls(const Host& host);

SharedObject read_dll(const Host& host, ByteSource& source, const std::string& path);

}  // namespace cuwhy::gather
