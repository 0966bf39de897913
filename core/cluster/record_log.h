#pragma once

#include "core/cluster/redis_client.h"
#include "core/cluster/shared_record.h"

namespace penstock {

/// The records in Redis. They are one hash, so that Redis can only lose all of them at once, and that is noticed.
/// Each write gives the hash a new random position and leaves, for a while, an entry that leads from the old one.
/// A node that finds no such path from its own position compares everything. Calls wait, and throw StoreError.
class RecordLog {
public:
    using Position = std::string; ///< Empty while Redis has no records.
    static constexpr std::size_t mostRecordsInEntry = 500;

    struct Entry {
        std::vector<SharedRecord> records;
        std::optional<AuditEntry> audit;
        Position leadsTo;
    };

    explicit RecordLog(RedisClient& redis) : redis_(redis) {}

    Position position();
    std::optional<Entry> entryAfter(const Position& position);
    SharedRecords readAll();
    /// Writes the entry, and marks those counters as reset, in one step. Empty if the position is not `from`.
    std::optional<Position> append(const Position& from, Entry entry, std::span<const std::string> resetCounters = {});

    /// The right to write, which one node has at a time. That of a node that dies lapses within seconds.
    class Turn {
    public:
        explicit Turn(RecordLog& log);
        Turn(const Turn&) = delete;
        ~Turn();

    private:
        RecordLog& log_;
    };
    /// Call it each second, from another thread: a large edit may take longer than a turn lasts.
    void prolongTurn(RedisClient& redis);

private:
    RedisClient& redis_;
    const std::string holder_ = formatId("", randomBits());
    std::atomic<bool> hasTurn_ = false;
};

} // namespace penstock
