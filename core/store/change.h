#pragma once

#include "core/policy/records.h"

#include <boost/json/value.hpp>

namespace penstock {

struct Revision {
    std::int64_t number = 0; ///< From 1. The highest is in force.
    WallTime at;
    std::string source; ///< "default", "api", "file", "rollback" or "join".
    std::string summary;

    bool operator==(const Revision&) const = default;
};

struct PolicyRevision {
    Revision revision;
    Policy policy;

    bool operator==(const PolicyRevision&) const = default;
};

/// Forgets what a client has used of the named limit, or of all but the calendar ones.
struct Reset {
    ClientId client;
    std::optional<std::string> limit;

    bool operator==(const Reset&) const = default;
};

struct AuditEntry {
    std::string action; ///< Such as "key.create".
    std::string target; ///< The id of what was changed.
    std::string summary;
    boost::json::value before;
    boost::json::value after;
    WallTime at;
    std::int64_t id = 0; ///< Given by the store, on each node.

    bool operator==(const AuditEntry&) const = default;
};

/// One edit by an admin, checked and complete: whole records to put, and records to delete. It is the only way that
/// the record store is written, so it is also all that another node needs to be told.
struct Change {
    std::optional<PolicyRevision> policy;
    std::vector<Account> accounts;
    std::vector<Key> keys;
    std::vector<Ban> bans;
    std::vector<AccountId> deletedAccounts;
    std::vector<KeyId> deletedKeys;
    std::vector<BanId> deletedBans;
    std::vector<Reset> resets;
    std::optional<AuditEntry> audit;

    bool operator==(const Change&) const = default;
};

/// JSON with nothing lost: it has the secrets' hashes, so it is for other nodes and not for users.
std::string serialise(const Change& change);
/// Throws InvalidInput for what serialise() did not write.
Change parseChange(std::string_view text);

} // namespace penstock
