#pragma once

#include "core/policy/address.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace penstock {

/// 64 bits from the system's secure generator; never 0.
std::uint64_t randomBits();
std::string formatId(std::string_view prefix, std::uint64_t value);
std::optional<std::uint64_t> parseId(std::string_view prefix, std::string_view text);

/// Random, so that nodes make them without asking each other. Written as a prefix and 16 hex digits.
template <class Kind>
struct Id {
    std::uint64_t value = 0;

    static Id random() { return {randomBits()}; }
    static std::optional<Id> parse(std::string_view text) {
        const auto value = parseId(Kind::prefix, text);
        return value ? std::optional(Id{*value}) : std::nullopt;
    }
    std::string text() const { return formatId(Kind::prefix, value); }

    auto operator<=>(const Id&) const = default;
    template <class Hasher>
    friend Hasher AbslHashValue(Hasher state, const Id& id) {
        return Hasher::combine(std::move(state), id.value);
    }
};

struct AccountKind {
    static constexpr std::string_view prefix = "acct_";
};
struct KeyKind {
    static constexpr std::string_view prefix = "key_";
};
struct BanKind {
    static constexpr std::string_view prefix = "ban_";
};
using AccountId = Id<AccountKind>;
using KeyId = Id<KeyKind>;
using BanId = Id<BanKind>;

/// Whom a request counts against: an account, an IPv4 address or an IPv6 network.
struct ClientId {
    std::variant<Network, AccountId> who;
    /// Simulated clients live apart from real ones, even at the same address. Their text starts with "sim:".
    bool simulated = false;

    static std::optional<ClientId> parse(std::string_view text);
    std::string text() const;
    /// Appends text(), with no allocation for an account or an IPv4 address.
    void appendTo(std::string& out) const;
    const AccountId* account() const { return std::get_if<AccountId>(&who); }
    const Network* network() const { return std::get_if<Network>(&who); }

    bool operator==(const ClientId&) const = default;
    template <class Hasher>
    friend Hasher AbslHashValue(Hasher state, const ClientId& client) {
        const auto* account = client.account();
        return account ? Hasher::combine(std::move(state), *account)
                       : Hasher::combine(std::move(state), *client.network());
    }
};

} // namespace penstock
