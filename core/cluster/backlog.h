#pragma once

#include "core/cluster/shared_counter.h"

#include <atomic>

namespace penstock {

/// What the gate's threads have done that the other nodes do not know yet. Any thread may use it.
class Backlog {
public:
    using Debts = absl::flat_hash_map<CounterName, Units>;

    /// Notes a request that was charged in this node's memory alone.
    void owe(const Claim& claim) {
        const std::lock_guard lock(mutex_);
        for (const Charge& charge : claim.charges) {
            const CounterName name{charge.subject, charge.counter};
            if (charge.subject.isAddress() && debts_.size() >= mostEntries && !debts_.contains(name))
                continue;
            Units& debt = debts_[name];
            debt = std::min(debt + claim.cost, maxUnits);
        }
    }

    void announce(const PenaltyStanding& step) {
        const std::lock_guard lock(mutex_);
        if (steps_.size() < mostEntries)
            steps_.push_back(step);
    }

    Debts takeDebts() {
        const std::lock_guard lock(mutex_);
        return std::exchange(debts_, {});
    }

    std::vector<PenaltyStanding> takeSteps() {
        const std::lock_guard lock(mutex_);
        return std::exchange(steps_, {});
    }

    /// Requests that were decided without Redis because it had failed.
    std::atomic<std::uint64_t> fallbacks = 0;

private:
    /// As many as can be told well within the time that a node has to rejoin.
    static constexpr std::size_t mostEntries = 100'000;

    std::mutex mutex_;
    Debts debts_;
    std::vector<PenaltyStanding> steps_;
};

} // namespace penstock
