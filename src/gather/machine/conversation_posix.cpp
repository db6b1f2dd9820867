#include <dlfcn.h>

#include "gather/machine/conversation.h"

namespace cuwhy::gather {

std::string own_library(DriverApi api) { return library_of(api, false); }

void* Conversation::open_library(DriverApi api, std::string& why_not) {
    void* library = dlopen(own_library(api).c_str(), RTLD_LAZY);
    if (library == nullptr) why_not = dlerror();
    return library;
}

void* Conversation::symbol(const char* name) const { return dlsym(library_, name); }

}  // namespace cuwhy::gather
