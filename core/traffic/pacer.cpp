#include "core/traffic/pacer.h"

#include <algorithm>
#include <utility>

namespace penstock {
namespace {

/// A reset is rounded up to this.
constexpr Duration resetGrain = std::chrono::seconds(1);

Duration fractionOf(Duration whole, double part, double parts) {
    return std::chrono::ceil<Duration>(whole * (part / std::max(part, parts)));
}

} // namespace

Duration Pacer::nextAfter(const Allowance& seen, Duration now) {
    learnCost(seen);
    learnLimit(seen, now);
    last_ = seen;
    lastHeard_ = now;
    const Duration next = nextByReset(seen, now);
    if (stacked_ || cost_ > 1)
        return next;

    learnTerm(seen, now);
    const bool isShort = limit_.term < resetGrain && limit_.window <= 2 * resetGrain;
    return isShort ? std::min(next, nextByTerm(seen, now)) : next;
}

void Pacer::learnTerm(const Allowance& seen, Duration now) {
    if (seen.remaining + 1 != seen.limit)
        return;
    // This request is counted alone: it lapses by the reset, and the last such one has lapsed by now.
    const Duration untilReset = std::max(seen.reset - now, Duration(1));
    const bool lengthened = untilReset - resetGrain >= limit_.term;
    limit_.term = lengthened ? untilReset : std::min(limit_.term, untilReset);
    if (const auto last = std::exchange(limit_.lastAlone, now); last && now > *last && !lengthened)
        limit_.term = std::min(limit_.term, now - *last);
}

Duration Pacer::nextByTerm(const Allowance& seen, Duration now) const {
    const Duration gap = fractionOf(limit_.term, 1, seen.limit);
    if (seen.remaining == 0)
        return now + limit_.term + gap;
    return now + (seen.remaining == 1 ? 2 * gap : gap);
}

Duration Pacer::nextByReset(const Allowance& seen, Duration now) const {
    const Duration untilReset = std::max(seen.reset - now, Duration::zero());
    const std::int64_t left = seen.remaining / cost_;
    if (const auto spare = left - !limit_.startsAfresh; spare > 0)
        return now + std::max(untilReset - resetGrain / 2, Duration::zero()) / (spare + 1);
    if (limit_.startsAfresh)
        return seen.reset;
    // With too little shown for a request, a limit that the headers hide may be spent too, and for longer.
    if (stacked_ || cost_ > 1)
        return now + untilReset + margin_;

    // What this window's requests do not account for is left from earlier, and drains away by the reset.
    const std::int64_t used = std::int64_t{seen.limit} - seen.remaining;
    if (const auto earlier = limit_.sentInWindow ? used - *limit_.sentInWindow : 0; earlier > 0)
        return now + fractionOf(untilReset, 1, static_cast<double>(earlier));
    return left > 0 ? std::max(seen.reset, now + timeToFree(1, seen)) : seen.reset + timeToFree(1, seen);
}

void Pacer::learnCost(const Allowance& seen) {
    if (!last_) {
        cost_ = std::max(seen.limit - std::min(seen.remaining, seen.limit), Units{1});
    } else if (last_->limit == seen.limit && last_->remaining > seen.remaining) {
        // The first guess is too high if something was already used. Within one window, the difference is exact.
        const bool replacesGuess = !costMeasured_ && last_->reset == seen.reset;
        cost_ = std::max(replacesGuess ? Units{1} : cost_, last_->remaining - seen.remaining);
        costMeasured_ |= replacesGuess;
    }
}

void Pacer::learnLimit(const Allowance& seen, Duration now) {
    if (last_ && last_->limit != seen.limit) {
        limit_ = {};
        stacked_ = true;
    } else if (last_) {
        // A sliding window looks fresh too, but only from a whole length after the last one's end.
        const Duration earliestEnd = std::max(last_->reset - resetGrain, lastHeard_);
        limit_.startsAfresh |= seen.remaining + cost_ >= seen.limit && now < earliestEnd + limit_.window - resetGrain;
        if (seen.reset != last_->reset)
            limit_.sentInWindow = 0;
    }
    if (limit_.sentInWindow)
        ++*limit_.sentInWindow;
    limit_.window = std::max(limit_.window, seen.reset - now);
    margin_ = std::max(margin_, timeToFree(2, seen));
}

Duration Pacer::timeToFree(Units requests, const Allowance& seen) const {
    return fractionOf(limit_.window, static_cast<double>(requests) * cost_, seen.limit);
}

} // namespace penstock
