#include "core/limiter/judge.h"

#include <tuple>

namespace penstock {
namespace {

Units percentOf(Units amount, int percent) {
    return static_cast<Units>(scaledUp(amount, percent, 100));
}

Duration waitForRoom(const Reading& reading, Units capacity, Units cost, Now now) {
    const Units target = capacity - cost;
    const Pace& pace = *reading.pace;
    if (reading.held <= target)
        return Duration::zero();
    return withAlgorithm(pace,
                         [&](auto algorithm) { return algorithm.wait(pace, reading.usage, pace.clock(now), target); });
}

/// The end of a penalty may make room sooner than the limit itself would.
Duration waitToPass(const Reading& reading, Units cost, Restraint restraint, Now now) {
    if (cost > reading.charge->capacity)
        return Duration::max();
    const Duration wait = waitForRoom(reading, reading.capacity, cost, now);
    if (reading.capacity == reading.charge->capacity)
        return wait;
    return std::min(wait, std::max(restraint.left, waitForRoom(reading, reading.charge->capacity, cost, now)));
}

/// The enforced limit with the least left. Ties never depend on the order in which the limits were written.
void describeTightest(std::span<const Reading> readings, Now now, std::optional<Standing>& standing) {
    const Reading* tightest = nullptr;
    for (const Reading& reading : readings) {
        if (reading.charge->shadow || (tightest && reading.remaining() > tightest->remaining()))
            continue;
        if (!tightest || reading.remaining() < tightest->remaining() ||
            std::pair(reading.standing(now).reset, *reading.charge->name) >
                std::pair(tightest->standing(now).reset, *tightest->charge->name))
            tightest = &reading;
    }
    if (tightest)
        standing = tightest->standing(now);
}

struct Obstacle {
    const Reading* reading = nullptr;
    Duration wait{};
};

Obstacle longestWait(std::span<const Reading> readings, Units cost, Restraint restraint, Now now) {
    Obstacle worst;
    for (const Reading& reading : readings) {
        if (reading.charge->shadow || reading.fits(cost))
            continue;
        const Duration wait = waitToPass(reading, cost, restraint, now);
        if (!worst.reading ||
            std::tie(wait, *reading.charge->name) > std::tie(worst.wait, *worst.reading->charge->name))
            worst = {&reading, wait};
    }
    return worst;
}

const Reading* refuse(const Claim& claim, std::span<const Reading> readings, Restraint restraint, Now now,
                      Decision& decision) {
    auto [refusing, wait] = longestWait(readings, claim.cost, restraint, now);
    if (refusing)
        decision.standing = refusing->standing(now);
    else
        describeTightest(readings, now, decision.standing);

    if (claim.mode == Mode::Observe) {
        static const Name inFlight("max_in_flight");
        decision.wouldRefuse = refusing ? refusing->charge->name : inFlight;
        return nullptr;
    }
    if (wait == Duration::max()) {
        decision.verdict = Verdict::CostExceedsLimit;
        return refusing;
    }
    if (restraint.bans()) {
        decision.verdict = Verdict::Banned;
        wait = std::max(wait, restraint.left);
    } else if (refusing) {
        decision.verdict = Verdict::RateLimited;
    } else {
        decision.verdict = Verdict::TooManyInFlight;
        wait = std::chrono::seconds(1);
    }
    decision.retryAfter = std::max(std::chrono::ceil<std::chrono::seconds>(wait), std::chrono::seconds(1));
    if (decision.standing) {
        decision.standing->reset = now.wall + wait;
        decision.standing->remaining = restraint.bans() ? 0 : decision.standing->remaining;
    }
    return refusing;
}

} // namespace

void Reading::restrain(Units cost, Restraint restraint) {
    if (restraint.bans() || pace->isCalendar())
        return;
    capacity = std::min(capacity, std::max(percentOf(capacity, restraint.percent), cost));
    // A bucket that others draw from too must refill at one rate for all of them.
    if (pace->kind == Pace::Kind::TokenBucket && !charge->shared) {
        Pace slowed = *pace;
        slowed.refill = percentOf(slowed.refill, restraint.percent);
        pace = Interned(slowed);
    }
}

const Reading* judge(const Claim& claim, std::span<Reading> readings, Circumstances circumstances, Now now,
                     Decision& decision) {
    const Units cost = claim.cost;
    bool passes = !circumstances.restraint.bans() && circumstances.hasRoomInFlight;
    for (const Reading& reading : readings)
        passes &= reading.fits(cost) || reading.charge->shadow;
    if (!passes && cost > 0)
        return refuse(claim, readings, circumstances.restraint, now, decision);

    for (Reading& reading : readings) {
        if (reading.fits(cost))
            reading.take(cost);
        else if (!decision.wouldRefuse || *reading.charge->name < **decision.wouldRefuse)
            decision.wouldRefuse = reading.charge->name;
    }
    describeTightest(readings, now, decision.standing);
    return nullptr;
}

} // namespace penstock
