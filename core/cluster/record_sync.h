#pragma once

#include "core/cluster/record_log.h"
#include "core/cluster/record_versions.h"

namespace penstock {

class Service;

/// Keeps this node's policy, accounts, keys, bans and resets the same as the group's. Any thread may use it.
/// Calls wait, and throw StoreError or StorageError.
class RecordSync {
public:
    RecordSync(Service& service, RedisClient& redis, std::string nodeName);

    /// Takes what the others have changed, and gives Redis what it lacks.
    void catchUp();
    /// Runs `edit` on the group's latest records, while no other node can change them.
    void inTurn(const std::function<void()>& edit);
    /// From within such an edit, just before it is stored. `resetCounters` are keys in Redis.
    void share(const Change& change, std::span<const std::string> resetCounters);
    void prolongTurn(RedisClient& redis) { log_.prolongTurn(redis); }

private:
    /// False if the log does not lead from here to the present.
    bool follow();
    void apply(std::span<const SharedRecord> records, std::optional<AuditEntry> audit);
    void reconcile();
    /// Sends them in as many entries as it takes, calling `sent` with the position after each.
    void send(RecordLog::Position from, std::span<const SharedRecord> records, const std::optional<AuditEntry>& audit,
              std::span<const std::string> resetCounters, const std::function<void(RecordLog::Position)>& sent);
    AuditEntry report(const Merged& merged, std::size_t taken);

    Service& service_;
    std::string nodeName_;
    RecordLog log_;
    RecordVersions versions_;
    std::mutex mutex_;
    std::optional<RecordLog::Position> position_; ///< That of Redis when this node last had just its records.

    /// What the edit in hand has written to Redis.
    struct Written {
        std::vector<SharedRecord> records;
        std::optional<RecordLog::Position> position;
    };
    std::optional<Written> written_;
};

} // namespace penstock
