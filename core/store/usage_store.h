#pragma once

#include "core/store/last_uses.h"
#include "core/store/records.h"

#include <set>

namespace penstock {

/// One key's hour in the ledger. Each stint in that hour has a row of its own.
struct LedgerRow {
    WallTime hour;
    AccountId account;
    KeyId key;
    std::int64_t admitted = 0;
    std::int64_t cost = 0;
    std::int64_t refused = 0;
};

struct LedgerScan {
    enum class Order : std::uint8_t { ByHour, ByAccount };

    TimeRange range;
    Order order = Order::ByHour;
    std::optional<AccountId> account;      ///< Only this one.
    std::optional<AccountId> firstAccount; ///< Where a scan by account starts.
    std::set<Stint::Id> skippedStints;
};

/// What traffic has used: the ledger, and the limiter's state while no engine runs. Any thread may use it.
class UsageStore {
public:
    explicit UsageStore(const std::filesystem::path& folder);

    /// Adds to the ledger and replaces these counters, in one step. Each call also moves a little of what earlier ones
    /// left in the journal, so go on calling it when there is nothing new. Says whether it wrote anything.
    /// With `lastReset`, all saved counters have now been through the resets up to that serial.
    bool saveRecent(std::span<const LedgerDelta> ledger, std::span<const SavedCounter> quotas,
                    std::optional<std::int64_t> lastReset = {});
    /// Moves all that saveRecent() has left in the journal or in memory.
    void settle();
    /// Replaces all saved counters, penalties and refusals.
    void saveAll(const Limiter& limiter, std::span<const RefusalRun> refusals, std::int64_t lastReset, Now now);
    /// Forgets what only saveAll() writes, since it is about to go out of date: after a crash it could undo a reset.
    void dropShortLived();

    void restore(Limiter& limiter, Now now) const;
    std::int64_t lastReset() const;
    std::vector<RefusalRun> refusals() const;

    Stint::Id currentStint() const { return stint_; }
    std::vector<Stint> stints() const;

    /// Stops when `visit` returns false.
    void scanLedger(const LedgerScan& scan, const std::function<bool(const LedgerRow&)>& visit);
    std::vector<std::optional<WallTime>> lastUse(std::span<const KeyId> keys) const {
        return lastUses_.of(keys, file_);
    }

    const DatabaseFile& file() const { return file_; }

private:
    void settleLedger();

    DatabaseFile file_;
    LastUses lastUses_;
    Stint::Id stint_ = randomBits();
};

} // namespace penstock
