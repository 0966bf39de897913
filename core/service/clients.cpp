#include "core/service/clients.h"

#include "core/policy/text.h"
#include "core/service/accounts.h"
#include "core/service/fields.h"
#include "core/service/record_json.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace penstock {
namespace {

constexpr std::size_t mostMatches = 20;

std::optional<Account> soleMatch(std::vector<Account> matches, std::string_view text) {
    if (matches.size() <= 1)
        return matches.empty() ? std::nullopt : std::optional(std::move(matches.front()));
    std::vector<std::string> lines;
    for (const auto& account : matches)
        lines.push_back(fmt::format("{} ({}, on {})", account.id.text(), inQuotes(account.name), account.tier));
    throw ServiceError(ServiceError::Kind::Ambiguous,
                       fmt::format("{} could be any of: {}. Use its id", inQuotes(text), fmt::join(lines, ", ")));
}

std::optional<Account> accountBehindKey(const Records& records, std::string_view text) {
    // A secret finds its key too: otherwise the error would quote it.
    const auto id = KeyId::parse(text);
    if (const auto key = id ? id : records.keyWithSecret(hashSecret(text)))
        if (auto owned = records.key(*key))
            return std::move(owned->account);

    std::vector<Account> owners;
    for (auto& owned : records.keys({.limit = mostMatches}, {.name = std::string(text)}).items)
        if (std::find(owners.begin(), owners.end(), owned.account) == owners.end())
            owners.push_back(std::move(owned.account));
    return soleMatch(std::move(owners), text);
}

/// A mistyped name would clear nothing and seem to have worked.
void requireLimitOf(const Identity& identity, const Snapshot& snapshot, const std::string& limit) {
    std::vector<std::string_view> names;
    bool byAddress = false;
    for (const auto& charge : snapshot.claimAllLimits(identity).charges) {
        if (identity.client.account() && charge.shared)
            byAddress |= *charge.name == limit;
        else
            names.push_back(*charge.name);
    }
    // An address also holds the counts by address of the accounts that call from it.
    if (identity.client.network())
        for (const auto& tier : snapshot.policy().tiers)
            for (const auto& other : tier.limits)
                if (other.by == CountedBy::Address)
                    names.push_back(other.name);
    if (std::find(names.begin(), names.end(), limit) != names.end())
        return;
    throw InvalidInput("limit", byAddress
                                    ? inQuotes(limit) + " is counted by address, so reset the address"
                                    : fmt::format("this client has no limit {}; it has {}", inQuotes(limit),
                                                  names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
}

/// What is left of each limit, by name.
boost::json::object remainingOf(Service& service, const Snapshot& snapshot, const Identity& identity) {
    const auto claim = snapshot.claimOwnLimits(identity);
    service.group().refresh(claim);
    boost::json::object remaining;
    for (const auto& standing : service.limiter().standings(claim, service.now()))
        remaining[*standing.name] = standing.remaining;
    return {{"remaining", std::move(remaining)}};
}

} // namespace

std::optional<Account> lookUpAccount(const Records& records, std::string_view text) {
    if (const auto id = AccountId::parse(text))
        return records.account(*id);
    return soleMatch(records.accounts({.limit = mostMatches}, {.name = std::string(text)}).items, text);
}

ClientId findTarget(const Service& service, const Records& records, std::string_view text) {
    text = trimmed(text);
    if (const auto client = ClientId::parse(text)) {
        if (client->account() && nameOfClient(service, records, *client) == client->text())
            findAccount(service, records, *client);
        return *client;
    }
    if (const auto account = lookUpAccount(records, text))
        return {account->id};
    if (const auto account = text.empty() ? std::nullopt : accountBehindKey(records, text))
        return {account->id};
    if (const auto simulated = service.simulated().named(text))
        return *simulated;
    throw ServiceError(ServiceError::Kind::NotFound,
                       inQuotes(text) + " is not an address, nor any account's or key's id, name or hint");
}

ClientId findClient(const Service& service, const Records& records, std::string_view text) {
    const auto target = findTarget(service, records, text);
    const auto* range = target.network();
    if (!range)
        return target;
    const auto network = service.snapshot()->networkOf(range->first);
    if (range->bits < network.bits)
        throw InvalidInput("client", range->text() + " is a range of many clients; name one address in it");
    return {network, target.simulated};
}

std::string nameOfClient(const Service& service, const Records& records, const ClientId& client) {
    auto name = client.simulated   ? service.simulated().nameOf(client).value_or("")
                : client.account() ? records.nameOf(*client.account())
                                   : "";
    return name.empty() ? client.text() : name;
}

ClientNamer clientNamer(const Service& service, const Records& records) {
    return [&](const ClientId& client) { return nameOfClient(service, records, client); };
}

ResetOutcome resetClient(Service& service, Document& document) {
    const auto fields = tableOf(document, {"client", "limit"});
    const auto client = fields.required("client").text();
    ResetOutcome outcome{{.limit = fields["limit"].text()}};
    document.throwFaults();

    auto& reset = outcome.reset;
    const auto plan = [&](const Records& records) {
        reset.client = findClient(service, records, *client);
        const auto snapshot = service.snapshot();
        const auto identity = snapshot->identityOf(reset.client, service.now().wall);
        if (!identity)
            throw ServiceError(ServiceError::Kind::NotFound, "There is no account " + reset.client.text());
        if (reset.limit)
            requireLimitOf(*identity, *snapshot, *reset.limit);
        if (reset.client.simulated)
            return Change();
        const auto summary =
            fmt::format("Reset {} of {}", reset.limit ? "the limit " + inQuotes(*reset.limit) : "the limits",
                        inQuotes(nameOfClient(service, records, reset.client)));
        return Change{.resets = {reset},
                      .audit = AuditEntry{"client.reset",
                                          reset.client.text(),
                                          summary,
                                          remainingOf(service, *snapshot, *identity),
                                          {{"limit", orNull(reset.limit)}}}};
    };
    outcome.countersCleared = service.edit(plan).countersCleared;
    if (reset.client.simulated)
        outcome.countersCleared = service.applySimulated({.resets = {reset}}).countersCleared;
    return outcome;
}

} // namespace penstock
