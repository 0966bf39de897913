#pragma once

#include "core/limiter/algorithms.h"
#include "core/limiter/decision.h"

/// From counters to a verdict, with no regard to where the counters are kept.
namespace penstock {

/// What a penalty does to a client at this moment.
struct Restraint {
    int percent = 100; ///< 0 is a ban.
    Duration left{};

    bool bans() const { return percent == 0; }
};

/// One charge, with its counter as it stands.
struct Reading {
    const Charge* charge;
    Interned<Pace> pace; ///< The charge's, slowed by any penalty.
    Units capacity;      ///< The charge's, lowered by any penalty.
    Usage usage;
    Units held = 0;

    /// Must be followed by start() or resume().
    Reading(const Charge& charged, Units cost, Restraint restraint)
        : charge(&charged), pace(charged.pace), capacity(charged.capacity) {
        if (restraint.percent != 100)
            restrain(cost, restraint);
    }

    void start(Now now) {
        usage = withAlgorithm(*pace, [&](auto algorithm) { return algorithm.open(*pace, pace->clock(now), 0); });
    }

    /// Goes on from a counter that was last kept under the pace with that id.
    void resume(Usage kept, std::uint32_t keptPace, Now now) {
        if (keptPace != pace.id()) [[unlikely]]
            kept = carriedOver(*Interned<Pace>::withId(keptPace), kept, *pace, now);
        withAlgorithm(*pace, [&](auto algorithm) {
            usage = algorithm.advance(*pace, kept, pace->clock(now));
            held = algorithm.held(*pace, usage, pace->clock(now));
        });
    }

    Units remaining() const { return held < capacity ? capacity - held : 0; }
    bool fits(Units cost) const { return cost <= remaining(); }

    void take(Units cost) {
        usage.used += cost;
        held += cost;
    }

    Standing standing(Now now) const {
        const auto reset =
            withAlgorithm(*pace, [&](auto algorithm) { return algorithm.untilReset(*pace, usage, pace->clock(now)); });
        return {charge->name, capacity, remaining(), now.wall + reset, charge->shadow};
    }

private:
    void restrain(Units cost, Restraint restraint);
};

/// What the limiter knows about a request beside its counters.
struct Circumstances {
    Restraint restraint;
    bool hasRoomInFlight = true;
};

/// Decides, and takes the claim's cost from the readings if it passes: from all that are enforced, and from each
/// shadow one that has room. Returns the reading that refused it, if one did.
const Reading* judge(const Claim& claim, std::span<Reading> readings, Circumstances circumstances, Now now,
                     Decision& decision);

} // namespace penstock
