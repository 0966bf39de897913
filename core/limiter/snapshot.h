#pragma once

#include "core/limiter/claim.h"
#include "core/limiter/shared_map.h"
#include "core/policy/records.h"

#include <cstring>

namespace penstock {

class Rules;
class BanList;

/// Everything in force at one moment: the policy, accounts, keys and bans. It turns a request into a Claim.
/// A copy takes microseconds however many keys there are, so a change is made to a copy, which is then published.
class Snapshot {
public:
    explicit Snapshot(Policy policy = defaultPolicy());

    const Policy& policy() const;
    Identity identify(const Credentials& credentials, WallTime now) const;
    /// As identify() would see that client, for explanations and replay. Empty for an unknown account.
    /// An account's counts by address need the `address`, and those by key the `key`.
    std::optional<Identity> identityOf(const ClientId& client, WallTime now, std::optional<KeyId> key = {},
                                       Address address = {}) const;
    RouteMatch match(std::string_view method, std::string_view target) const;

    Claim claim(const Identity& identity, const RouteMatch& routes) const;
    Claim claimPreflight(const Identity& identity) const;
    /// A claim of no cost on the client's limits, for Limiter::standings().
    Claim claimOwnLimits(const Identity& identity) const;
    /// The same, with every route's limits too.
    Claim claimAllLimits(const Identity& identity) const;

    bool isTrustedProxy(Address peer) const;
    bool allowsOrigin(std::string_view origin) const;
    /// The client that an address is: itself, or its IPv6 network.
    Network networkOf(Address address) const;
    const TierRules* tier(std::string_view name) const;

    /// `policy` must be valid. An account whose tier it lacks is treated as on `anonymous`.
    void setPolicy(Policy policy);
    void put(const Account& account, bool simulated = false);
    void erase(AccountId account);
    /// To change a key's secrets, erase the old record first.
    void put(const Key& key);
    void erase(const Key& key);
    void setBans(std::span<const Ban> bans);
    /// Lets requests that carry this token claim simulated addresses and keys. With none, no request can.
    void setSimulationToken(std::optional<SecretHash> token) { simulationToken_ = token; }

private:
    struct AccountTerms {
        Name tier;
        std::shared_ptr<const std::vector<Meter>> ownMeters;
        std::uint8_t billingDay;
        bool simulated;
    };

    struct KeyTerms {
        KeyId id;
        AccountId account;
        WallTime expiresAt;
        WallTime knownUntil; ///< When a rotation's grace ends.
        bool enabled;
    };

    /// A SHA-256 is its own hash.
    struct LeadingBytes {
        std::size_t operator()(const SecretHash& hash) const {
            std::size_t bytes = 0;
            std::memcpy(&bytes, hash.data(), sizeof bytes);
            return bytes;
        }
    };

    std::optional<Address> simulatedPeer(std::string_view field) const;
    Identity addressIdentity(Address address, bool simulated, WallTime now) const;
    void adoptAccount(Identity& identity, AccountId account, const AccountTerms& terms, WallTime now) const;
    void addCharge(Claim& claim, const Meter& meter) const;

    std::shared_ptr<const Rules> rules_;
    std::shared_ptr<const BanList> bans_;
    SharedMap<AccountId, AccountTerms, absl::Hash<AccountId>> accounts_;
    SharedMap<SecretHash, KeyTerms, LeadingBytes> keys_;
    std::optional<SecretHash> simulationToken_;
};

} // namespace penstock
