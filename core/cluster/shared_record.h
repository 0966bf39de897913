#pragma once

#include "core/store/change.h"

#include <map>

namespace penstock {

/// The policy, an account, a key, a ban, or a client's latest reset, as the nodes exchange it.
/// Of two with one name the higher version wins, but a deletion always does: an id is never used again.
struct SharedRecord {
    static constexpr std::string_view policyName = "policy";

    std::string name;
    std::int64_t version = 0; ///< The time of its last edit, in microseconds by Redis's clock.
    std::string value;        ///< A Change that puts only it; empty once it is deleted.

    /// Without versions, and in an order in which none comes before what it needs.
    static std::vector<SharedRecord> allIn(const Change& change);
    static SharedRecord of(const PolicyRevision& policy);
    static SharedRecord of(const Account& account);
    static SharedRecord of(const Key& key);
    static SharedRecord of(const Ban& ban);
    static SharedRecord of(const Reset& reset);
    /// The reset of that name. Its name is all that a node keeps of it.
    static std::optional<Reset> resetNamed(std::string_view name);

    bool isDeleted() const { return value.empty(); }
    /// Throws InvalidInput if it was written by a version that this one cannot read.
    void addTo(Change& change) const;

    bool operator==(const SharedRecord&) const = default;
};

using SharedRecords = std::map<std::string, SharedRecord, std::less<>>;

} // namespace penstock
