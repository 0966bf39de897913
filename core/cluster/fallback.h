#pragma once

#include <cstdint>

namespace penstock {

/// What to do with requests while Redis is away: --on-store-error.
enum class Fallback : std::uint8_t { Local, Allow, Deny };

} // namespace penstock
