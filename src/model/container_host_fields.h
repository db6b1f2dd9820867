#pragma once

#include "model/container_host.h"
#include "model/field.h"

/// A part of facts_fields.h.
namespace cuwhy {

template <>
inline constexpr auto kFields<ContainerHost> = std::tuple{
    Field("read", &ContainerHost::is_read),
};

}  // namespace cuwhy
