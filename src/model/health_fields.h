#pragma once

#include "model/field.h"
#include "model/health.h"

/// A part of facts_fields.h.
namespace cuwhy {

template <>
inline constexpr auto kFields<Health> = std::tuple{
    Field("read", &Health::is_read),
};

}  // namespace cuwhy
