#include "core/service/usage_keeper.h"

#include "core/stats/stats.h"

#include <limits>

namespace penstock {

UsageKeeper::UsageKeeper(UsageStore& store, Limiter& limiter, Stats& stats, Now now)
    : store_(store), limiter_(limiter), stats_(stats) {
    store.restore(limiter, now);
    stats.restore(store.refusals());
}

void UsageKeeper::beginServing() {
    serving_ = true;
}

bool UsageKeeper::saveRecent(Now now) {
    const std::lock_guard lock(mutex_);
    for (const auto& counter : limiter_.takeChanged(now))
        unsaved_.insert_or_assign({counter.subject, counter.counter}, counter);
    if (serving_ && shortLivedAreStored_) {
        store_.dropShortLived();
        shortLivedAreStored_ = false;
    }

    const auto ledger = stats_.takeLedger();
    if (ledger.empty() && unsaved_.empty())
        return false;
    std::vector<SavedCounter> quotas;
    for (const auto& entry : unsaved_)
        quotas.push_back(entry.second);
    try {
        store_.saveRecent(ledger, quotas);
    } catch (const StorageError&) {
        stats_.returnLedger(ledger);
        throw;
    }
    unsaved_.clear();
    return true;
}

void UsageKeeper::saveAll(Now now) {
    saveRecent(now);
    const std::lock_guard lock(mutex_);
    store_.saveAll(limiter_, stats_.refusals({.limit = std::numeric_limits<std::size_t>::max()}), now);
    shortLivedAreStored_ = true;
}

void UsageKeeper::saveReset(Now now) {
    if (serving_)
        saveRecent(now);
    else
        saveAll(now);
}

} // namespace penstock
