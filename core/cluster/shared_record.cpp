#include "core/cluster/shared_record.h"

namespace penstock {
namespace {

constexpr std::string_view resetWord = "reset ";

template <class Item>
void moveAll(std::vector<Item>& from, std::vector<Item>& to) {
    to.insert(to.end(), std::move_iterator(from.begin()), std::move_iterator(from.end()));
}

} // namespace

std::vector<SharedRecord> SharedRecord::allIn(const Change& change) {
    std::vector<SharedRecord> records;
    const auto put = [&](const auto& items) {
        for (const auto& item : items)
            records.push_back(of(item));
    };
    const auto erase = [&](const auto& ids) {
        for (const auto id : ids)
            records.push_back({id.text()});
    };
    if (change.policy)
        records.push_back(of(*change.policy));
    put(change.accounts);
    put(change.keys);
    put(change.bans);
    put(change.resets);
    erase(change.deletedBans);
    erase(change.deletedKeys);
    erase(change.deletedAccounts);
    return records;
}

SharedRecord SharedRecord::of(const PolicyRevision& policy) {
    return {std::string(policyName), 0, serialise({.policy = policy})};
}

SharedRecord SharedRecord::of(const Account& account) {
    return {account.id.text(), 0, serialise({.accounts = {account}})};
}

SharedRecord SharedRecord::of(const Key& key) {
    return {key.id.text(), 0, serialise({.keys = {key}})};
}

SharedRecord SharedRecord::of(const Ban& ban) {
    return {ban.id.text(), 0, serialise({.bans = {ban}})};
}

SharedRecord SharedRecord::of(const Reset& reset) {
    return {std::string(resetWord) + reset.client.text() + (reset.limit ? " " + *reset.limit : ""), 0,
            serialise({.resets = {reset}})};
}

std::optional<Reset> SharedRecord::resetNamed(std::string_view name) {
    if (!name.starts_with(resetWord))
        return std::nullopt;
    name.remove_prefix(resetWord.size());
    const auto gap = name.find(' ');
    const auto client = ClientId::parse(name.substr(0, gap));
    if (!client)
        return std::nullopt;
    return Reset{*client,
                 gap == std::string_view::npos ? std::nullopt : std::optional(std::string(name.substr(gap + 1)))};
}

void SharedRecord::addTo(Change& change) const {
    if (!isDeleted()) {
        Change one = parseChange(value);
        if (one.policy)
            change.policy = std::move(one.policy);
        moveAll(one.accounts, change.accounts);
        moveAll(one.keys, change.keys);
        moveAll(one.bans, change.bans);
        moveAll(one.resets, change.resets);
    } else if (const auto account = AccountId::parse(name)) {
        change.deletedAccounts.push_back(*account);
    } else if (const auto key = KeyId::parse(name)) {
        change.deletedKeys.push_back(*key);
    } else if (const auto ban = BanId::parse(name)) {
        change.deletedBans.push_back(*ban);
    }
}

} // namespace penstock
