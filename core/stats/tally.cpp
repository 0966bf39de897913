#include "core/stats/tally.h"

#include <algorithm>
#include <mutex>
#include <thread>

namespace penstock {

Counts TallyKey::times(std::uint64_t requests) const {
    if (verdict == Verdict::Admitted)
        return {.admitted = requests, .wouldRefuse = wouldRefuse ? requests : 0};
    return {.refused = requests, .limited = textOf(verdict).status == 429 ? requests : 0};
}

void TallyInbox::SpinLock::lock() {
    while (held.exchange(true, std::memory_order_acquire))
        std::this_thread::yield();
}

void TallyInbox::add(const Claim& claim, const Decision& decision, Now now) {
    const auto& identity = claim.identity;
    const auto refusingLimit = !decision.admitted() && decision.standing ? decision.standing->name : none_;
    TallyKey line{
        .client = identity.client,
        .key = identity.key.value_or(KeyId{}),
        .tier = identity.tier ? identity.tier->name : none_,
        .limit = decision.wouldRefuse.value_or(refusingLimit),
        .route = !decision.admitted() || decision.wouldRefuse ? claim.route : none_,
        .second = std::chrono::floor<std::chrono::seconds>(now.wall),
        .verdict = decision.verdict,
        .wouldRefuse = decision.admitted() && decision.wouldRefuse,
        .enteredStep = decision.enteredStep != 0,
        .preflight = claim.preflight,
    };

    const std::lock_guard guard(lock_);
    auto& tally = tallyOf(line);
    ++tally.requests;
    tally.cost += claim.cost;
}

Tally& TallyInbox::tallyOf(TallyKey& line) {
    if (const auto known = tallies_.find(line); known != tallies_.end())
        return known->second;
    if (line.client.network() && ++addressLines_ > maxAddressLines) {
        line.client.who = Network{};
        line.crowd = true;
    }
    return tallies_[line];
}

Tallies TallyInbox::take() {
    // Making room for the next batch here keeps allocation off the request path. Batches vary with how often they are
    // taken, so the room follows the largest of the last few.
    Tallies taken;
    taken.reserve(usualLines_);
    {
        const std::lock_guard guard(lock_);
        taken.swap(tallies_);
        addressLines_ = 0;
    }
    usualLines_ = std::max(taken.size(), usualLines_ * 7 / 8);
    return taken;
}

} // namespace penstock
