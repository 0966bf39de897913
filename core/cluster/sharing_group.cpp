#include "core/cluster/sharing_group.h"

#include "core/limiter/rules.h"
#include "core/policy/text.h"
#include "core/service/service.h"

#include <spdlog/spdlog.h>

namespace penstock {

void SharingGroup::inTurn(const std::function<void()>& edit) {
    try {
        parts_.records.inTurn(edit);
    } catch (const StoreError& error) {
        throw ServiceError(ServiceError::Kind::Unavailable,
                           fmt::format("The change could not be shared with the other nodes. Redis at {} {}",
                                       parts_.redis.url().text(), error.what()));
    }
    parts_.messenger.tell(editTopic, true);
}

void SharingGroup::share(const Change& change) {
    if (change.policy && change.policy->revision.source != "file")
        requireNoFileOwnsPolicy();
    std::vector<std::string> resetCounters;
    for (const Reset& reset : change.resets)
        for (const SavedCounter& stored : parts_.usage.refresh(countersOf(reset.client)))
            if (isClearedBy(reset.limit, stored.counter, *stored.pace))
                CounterName{stored.subject, stored.counter}.appendTo(resetCounters.emplace_back(parts_.redis.key("")));
    parts_.records.share(change, resetCounters);
}

void SharingGroup::requireNoFileOwnsPolicy() const {
    for (const GroupNode& node : parts_.roster.others())
        if (!node.policyFile.empty() && node.stateAt(service().now().wall) == GroupNode::State::Up)
            throw ServiceError(
                ServiceError::Kind::PolicyOwnedByFile,
                fmt::format("The file {} on the node {} owns the policy. Edit it, and send that node SIGHUP",
                            node.policyFile, node.name));
}

/// Redis cannot list a client's counters short of reading all its keys, so this names each that the policy may use.
std::vector<CounterName> SharingGroup::countersOf(const ClientId& client) const {
    const auto snapshot = service().snapshot();
    absl::flat_hash_set<CounterName> names;
    const auto addCharges = [&](Subject subject, std::optional<KeyId> key) {
        const auto identity = snapshot->identityOf(client, service().now().wall, key);
        if (!identity)
            return;
        for (const Claim& claim : {snapshot->claimAllLimits(*identity), snapshot->claimPreflight(*identity)})
            for (const Charge& charge : claim.charges)
                if (charge.subject == subject)
                    names.insert({subject, charge.counter});
    };
    const auto subject = Subject::of(client);
    addCharges(subject, std::nullopt);
    for (const Tier& tier : snapshot->policy().tiers)
        for (const Meter& meter : snapshot->tier(tier.name)->meters)
            names.insert({{subject, meter.counter}, {subject, meter.keyedCounter}});
    if (const auto* account = client.account())
        for (const KeyId key : service().records().keysOf(*account))
            addCharges(Subject::of(key), key);
    return {names.begin(), names.end()};
}

void SharingGroup::refresh(const Claim& claim) {
    std::vector<CounterName> names;
    for (const Charge& charge : claim.charges)
        if (!charge.subject.simulated)
            names.push_back({charge.subject, charge.counter});
    ifReachable([&] { parts_.usage.refresh(names); });
}

void SharingGroup::refreshAccounts() {
    ifReachable([this] { parts_.usage.refreshAccounts(); });
}

/// Without Redis, what this node last saw is what it goes by, and so is the right thing to show.
void SharingGroup::ifReachable(const std::function<void()>& read) const try {
    if (parts_.health.isHealthy())
        read();
} catch (const StoreError& error) {
    spdlog::debug("Showing the last usage seen: Redis {}", error.what());
}

} // namespace penstock
