#include "core/stats/tally.h"

#include <mutex>
#include <thread>

namespace penstock {

Counts Outcome::times(std::uint64_t requests) const {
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
    Outcome outcome{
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
    auto& tally = lineFor(outcome);
    ++tally.requests;
    tally.cost += claim.cost;
}

Tally& TallyInbox::lineFor(Outcome& outcome) {
    if (const auto known = tallies_.find(outcome); known != tallies_.end())
        return known->second;
    if (outcome.client.network() && ++addressLines_ > maxAddressLines) {
        outcome.client.who = Network{};
        outcome.crowd = true;
    }
    return tallies_[outcome];
}

Tallies TallyInbox::take() {
    std::unique_lock guard(lock_);
    const auto lines = tallies_.size();
    if (lines == 0)
        return {};

    // The next batch is likely to be as large. Making room for it here keeps allocation off the request path.
    guard.unlock();
    Tallies taken;
    taken.reserve(lines);
    guard.lock();
    taken.swap(tallies_);
    addressLines_ = 0;
    return taken;
}

} // namespace penstock
