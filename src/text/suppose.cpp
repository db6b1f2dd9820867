#include "text/suppose.h"

#include "base/error.h"
#include "base/text.h"
#include "catalog/gpu_names.h"

namespace cuwhy::text {
namespace {

Gpu supposed_gpu(const std::string& typed, const catalog::Catalog& catalog) {
    const auto match = catalog::match_gpu(catalog, typed);
    if (match.gpu) return {.name = match.gpu->name, .capability = {match.gpu->capability, "--gpu"}, .source = "--gpu"};

    std::vector<std::string> choices;
    for (const auto& gpu : match.candidates) choices.push_back(gpu.name + " (" + gpu.capability.text() + ")");
    if (match.ambiguous) {
        throw InputError(
            msg("\"{name}\" fits GPUs that need different code. Give --gpu the full name, or the number in "
                "brackets:",
                {{"name", typed}}),
            choices);
    }
    if (!choices.empty())
        throw InputError(msg("no GPU is called \"{name}\". Is it one of these?", {{"name", typed}}), choices);
    throw InputError(
        msg("\"{name}\" is not an NVIDIA GPU in the catalog of {date}. Give --gpu the full name, which "
            "\"nvidia-smi -L\" prints, or the compute capability, such as 8.6",
            {{"name", typed}, {"date", catalog::Catalog::date()}}));
}

Version supposed_driver(const std::string& typed) {
    auto version = Version::parse_plain(trim(typed));
    if (version && version->size() == 4 && (*version)[0] < 100 && (*version)[3] < 10000) {
        version = from_device_manager(*version);
    }
    if (!version || version->size() > 3 || (*version)[0] > 9999) {
        throw InputError(
            msg("--driver: \"{text}\" is not a driver version. It looks like 535.104.05 or 581.57", {{"text", typed}}));
    }
    if ((*version)[0] < 100) {
        throw InputError(
            msg("--driver: {text} looks like a CUDA version. Give the \"Driver Version\" of nvidia-smi, such as "
                "535.104.05",
                {{"text", typed}}));
    }
    return *version;
}

Python supposed_python(const std::string& typed) {
    const bool free_threaded = typed.ends_with('t');
    const auto version = Version::parse_plain(typed.substr(0, typed.size() - (free_threaded ? 1 : 0)));
    if (!version || version->size() < 2 || (*version)[0] < 2 || (*version)[0] > 3) {
        throw InputError(
            msg("--python-version: \"{text}\" is not a Python version. It looks like 3.12", {{"text", typed}}));
    }
    return {.version = {*version, "--python-version"}, .free_threaded = free_threaded};
}

Os supposed_os(const std::string& typed) {
    const auto name = lower(typed);
    if (name == "linux") return Os::gnu_linux;
    if (name == "wsl" || name == "wsl2") return Os::wsl;
    if (name == "windows") return Os::windows;
    if (name == "macos") return Os::macos;
    throw InputError(msg("--os: \"{text}\" is not one of linux, windows, wsl and macos", {{"text", typed}}));
}

std::string supposed_arch(const std::string& typed) {
    const auto name = lower(typed);
    if (name == "x86_64" || name == "x86-64" || name == "amd64" || name == "x64") return "x86_64";
    if (name == "aarch64" || name == "arm64") return "aarch64";
    throw InputError(msg("--arch: \"{text}\" is neither x86_64 nor aarch64", {{"text", typed}}));
}

}  // namespace

Facts suppose(const Suppositions& flags, const catalog::Catalog& catalog) {
    constexpr size_t kMostNamed = 256;
    if (flags.gpus.size() > kMostNamed) throw InputError(msg("more than 256 GPUs are named"));
    Facts facts;
    if (!flags.gpus.empty()) facts.gpus = {{}, "--gpu"};
    for (const auto& name : flags.gpus) facts.gpus->push_back(supposed_gpu(name, catalog));
    if (flags.driver) facts.driver.version = {supposed_driver(*flags.driver), "--driver"};
    facts.driver.supposed = flags.driver || !flags.gpus.empty();
    if (flags.python_version) facts.python = {supposed_python(*flags.python_version), "--python-version"};
    if (flags.os) facts.system.os = {supposed_os(*flags.os), "--os"};
    if (flags.arch) facts.system.arch = {supposed_arch(*flags.arch), "--arch"};
    return facts;
}

}  // namespace cuwhy::text
