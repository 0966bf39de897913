#pragma once

#include "core/policy/records.h"

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <span>

namespace penstock {

class InForce;

/// The accounts, keys and names of a live run. They are in force like real ones, and never stored or listed.
/// Any thread may call it.
class SimulatedClients {
public:
    explicit SimulatedClients(InForce& inForce) : inForce_(inForce) {}

    /// Puts these in force, in one step. An account that is there already is replaced.
    void put(std::span<const Account> accounts, std::span<const Key> keys = {});
    /// What to call a simulated client that has no account.
    void setName(const ClientId& client, std::string name);
    /// Takes all accounts and keys out of force, and forgets all names.
    void clear();

    std::optional<Account> account(AccountId id) const;
    std::vector<Key> keysOf(AccountId id) const;
    /// Empty if it has none.
    std::string nameOf(const ClientId& client) const;
    std::vector<ClientId> named(std::string_view name) const;

private:
    InForce& inForce_;
    mutable std::mutex mutex_;
    absl::flat_hash_map<AccountId, Account> accounts_;
    absl::flat_hash_map<AccountId, std::vector<Key>> keys_;
    absl::flat_hash_map<ClientId, std::string> names_;
};

} // namespace penstock
