#include "gather/containers/container_host.h"

#include "fuzz.h"

namespace cuwhy::fuzz {
namespace {

/// CDI specs, the settings of the engines and of the toolkit, and the lists of dpkg and apt.
void fuzz_container_host(const std::string& input) {
    const MemoryHost host(files_in(input));
    render_report(engine::check({.container_host = gather::read_container_host(host)}, plain_terms()));
}

const FuzzTarget kContainerHostTarget("container_host", fuzz_container_host);

}  // namespace
}  // namespace cuwhy::fuzz
