#pragma once

#include <array>

#include "model/facts.h"

/// How each value of an enum is spelled in JSON, in the enum's order. Stored snapshots have these names.
namespace cuwhy {

constexpr auto json_names(Os /*tag*/) { return std::array{"linux", "wsl", "windows", "macos"}; }
constexpr auto json_names(Backend /*tag*/) { return std::array{"cpu", "cuda", "rocm", "xpu"}; }
constexpr auto json_names(Python::Kind /*tag*/) { return std::array{"standalone", "venv", "conda"}; }
constexpr auto json_names(Installer /*tag*/) { return std::array{"pip", "uv", "conda", "poetry"}; }
constexpr auto json_names(Site /*tag*/) { return std::array{"own", "user", "inherited", "pythonpath", "editable"}; }
constexpr auto json_names(Project::Tool /*tag*/) { return std::array{"uv", "poetry", "pixi"}; }
constexpr auto json_names(GpuUse::Mode /*tag*/) { return std::array{"shared", "exclusive", "prohibited"}; }
constexpr auto json_names(SharedObject::Form /*tag*/) { return std::array{"loadable", "foreign", "broken"}; }
constexpr auto json_names(Need /*tag*/) { return std::array{"start", "gpu", "work", "part", "nothing"}; }
constexpr auto json_names(Symptom::Manner /*tag*/) { return std::array{"stated", "warned", "raised"}; }
constexpr auto json_names(Symptom::Sequel /*tag*/) { return std::array{"nothing", "progress", "other-error"}; }
constexpr auto json_names(Toolkit::Origin /*tag*/) {
    return std::array{"standalone", "distribution", "conda", "pip", "module"};
}
constexpr auto json_names(DriverCall::Outcome /*tag*/) {
    return std::array{"not-tried",  "no-library", "answered",  "refused",
                      "lacks-call", "crashed",    "timed-out", "miscomputed"};
}
constexpr auto json_names(Via /*tag*/) {
    return std::array{"path",  "preload", "rpath",      "library-path", "runpath",
                      "cache", "system",  "dll-folder", "system32",     "path-variable"};
}

template <class Enum>
const char* json_name(Enum value) {
    return json_names(value).at(static_cast<size_t>(value));
}

}  // namespace cuwhy
