#pragma once

#include "core/limiter/limiter.h"
#include "core/stats/figures.h"
#include "core/store/records.h"

namespace penstock {

/// One key's hour in the ledger.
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
};

/// What traffic has used: the ledger, and the limiter's state while no engine runs. Any thread may use it.
class UsageStore {
public:
    explicit UsageStore(const std::filesystem::path& folder);

    /// Adds to the ledger and replaces these counters, in one step.
    void saveRecent(std::span<const LedgerDelta> ledger, std::span<const SavedCounter> quotas);
    /// Replaces all saved counters, penalties and refusals.
    void saveAll(const Limiter& limiter, std::span<const RefusalRun> refusals, Now now);
    /// Forgets what only saveAll() writes, since it is about to go out of date: after a crash it could undo a reset.
    void dropShortLived();

    void restore(Limiter& limiter, Now now) const;
    std::vector<RefusalRun> refusals() const;

    /// Stops when `visit` returns false.
    void scanLedger(const LedgerScan& scan, const std::function<bool(const LedgerRow&)>& visit) const;
    std::vector<std::optional<WallTime>> lastUse(std::span<const KeyId> keys) const;

    const DatabaseFile& file() const { return file_; }

private:
    DatabaseFile file_;
};

} // namespace penstock
