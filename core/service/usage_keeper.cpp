#include "core/service/usage_keeper.h"

#include "core/stats/stats.h"

#include <limits>

namespace penstock {

UsageKeeper::UsageKeeper(UsageStore& store, Limiter& limiter, Stats& stats, Now now)
    : store_(store), limiter_(limiter), stats_(stats), lastReset_(store.lastReset()), lastSavedReset_(lastReset_) {
    store.restore(limiter, now);
    stats.restore(store.refusals());
}

void UsageKeeper::beginServing() {
    serving_ = true;
}

bool UsageKeeper::saveRecent(Now now) {
    const std::lock_guard lock(mutex_);
    const std::int64_t lastReset = lastReset_; // Before the counters are read, or it could be ahead of them.
    for (const auto& counter : limiter_.takeChanged(now))
        unsaved_.insert_or_assign({counter.subject, counter.counter}, counter);
    if (serving_ && shortLivedAreStored_) {
        store_.dropShortLived();
        shortLivedAreStored_ = false;
    }

    const auto ledger = stats_.takeLedger();
    const bool savesReset = lastReset != lastSavedReset_ && !shortLivedAreStored_;
    std::vector<SavedCounter> quotas;
    for (const auto& entry : unsaved_)
        quotas.push_back(entry.second);
    bool wrote = false;
    try {
        wrote = store_.saveRecent(ledger, quotas, savesReset ? std::optional(lastReset) : std::nullopt);
    } catch (const StorageError&) {
        stats_.returnLedger(ledger);
        throw;
    }
    unsaved_.clear();
    if (savesReset)
        lastSavedReset_ = lastReset;
    return wrote;
}

void UsageKeeper::saveAll(Now now) {
    saveRecent(now);
    const std::lock_guard lock(mutex_);
    store_.saveAll(limiter_, stats_.refusals({.limit = std::numeric_limits<std::size_t>::max()}), lastReset_, now);
    shortLivedAreStored_ = true;
}

} // namespace penstock
