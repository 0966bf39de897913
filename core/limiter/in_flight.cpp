#include "core/limiter/in_flight.h"

namespace penstock {

InFlightSlot InFlight::enter(Subject client, std::uint32_t most) {
    const bool entered = counts_.with(client, [&](auto& counts) {
        auto& count = counts[client];
        const bool hasRoom = count < most;
        count += hasRoom;
        return hasRoom;
    });
    return entered ? InFlightSlot(*this, client) : InFlightSlot();
}

void InFlight::leave(Subject client) {
    counts_.with(client, [&](auto& counts) {
        if (const auto found = counts.find(client); --found->second == 0)
            counts.erase(found);
    });
}

void InFlightSlot::Release::operator()(InFlight* table) const {
    table->leave(client);
}

} // namespace penstock
