#pragma once

#include "core/limiter/decision.h"
#include "core/limiter/sharded.h"

namespace penstock {

/// How many unfinished requests each client has, on tiers that cap them.
class InFlight {
public:
    /// Empty if the client already has `most`.
    InFlightSlot enter(Subject client, std::uint32_t most);
    void leave(Subject client);

private:
    Sharded<std::uint32_t> counts_;
};

} // namespace penstock
