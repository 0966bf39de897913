#include "core/traffic/pacer.h"

#include <algorithm>

namespace penstock {

Duration Pacer::nextAfter(const Allowance& seen, Duration now) {
    learn(seen, now);
    const bool cautious = atReset_ != AtReset::StartsAfresh;
    const std::int64_t spare = std::int64_t{seen.remaining / cost_} - cautious;
    if (spare > 0)
        return next_ = now + std::max(seen.reset - now, Duration::zero()) / (spare + 1);

    if (atReset_ == AtReset::Unknown)
        atReset_ = AtReset::Awaited;
    const double twoRequests = std::min(1.0, 2.0 * cost_ / std::max(seen.limit, Units{1}));
    return next_ = seen.reset + (cautious ? std::chrono::ceil<Duration>(window_ * twoRequests) : Duration::zero());
}

void Pacer::learn(const Allowance& seen, Duration now) {
    using std::chrono::seconds;
    if (!last_) {
        cost_ = std::max(seen.limit - std::min(seen.remaining, seen.limit), Units{1});
    } else if (last_->limit != seen.limit) {
        atReset_ = AtReset::Unknown;
        window_ = {};
    } else if (last_->remaining > seen.remaining) {
        // The first guess is too high if something was already used. Within one window, the difference is exact.
        const bool replacesGuess = !costMeasured_ && last_->reset == seen.reset;
        cost_ = std::max(replacesGuess ? Units{1} : cost_, last_->remaining - seen.remaining);
        costMeasured_ |= replacesGuess;
    }

    if (atReset_ == AtReset::Awaited) {
        // With a small limit, a short window or a late return, a sliding window would look fresh too.
        const bool telling = seen.limit / 4 >= cost_ && window_ >= seconds(10) && now < next_ + seconds(1);
        atReset_ = telling && seen.remaining + cost_ >= seen.limit ? AtReset::StartsAfresh : AtReset::Lingers;
    }
    window_ = std::max(window_, seen.reset - now);
    last_ = seen;
}

} // namespace penstock
