#include "core/cluster/gathering_group.h"

#include "core/cluster/figure_fields.h"
#include "core/cluster/figure_sums.h"
#include "core/service/service.h"

#include <set>

namespace penstock {

struct GatheringGroup::LedgerQuestion {
    LedgerScan scan;
    std::optional<std::chrono::hours> step;
    std::size_t mostRows = 0; ///< It stops at the first account after that many.
};

struct GatheringGroup::LedgerPart {
    std::vector<LedgerRow> rows;
    std::optional<AccountId> next;
};

template <>
struct wire::Fields<GatheringGroup::LedgerQuestion> {
    static auto of(auto& it) { return std::tie(it.scan, it.step, it.mostRows); }
};

template <>
struct wire::Fields<GatheringGroup::LedgerPart> {
    static auto of(auto& it) { return std::tie(it.rows, it.next); }
};

namespace {

/// A client that leads in the group may not lead on each node, so each is asked for more than are wanted.
constexpr std::size_t spareSeries = 20;
constexpr std::size_t spareClients = 1000;
constexpr std::size_t allClients = std::numeric_limits<std::uint32_t>::max();

/// As SQLite sorts them.
std::int64_t rankOf(AccountId account) {
    return static_cast<std::int64_t>(account.value);
}

} // namespace

GatheringGroup::GatheringGroup(Service& service, Messenger& messenger) : Group(service), messenger_(messenger) {
    messenger.on<SeriesQuery>("series", [this](const auto& query) { return Group::series(query).figures; });
    messenger.on<ClientQuery>("clients", [this](const auto& query) { return Group::clients(query).figures; });
    messenger.on<ClientId>("activity", [this](const auto& client) { return Group::activityOf(client).figures; });
    messenger.on<RefusalQuery>("refusals", [this](const auto& query) { return Group::refusals(query).figures; });
    messenger.on<ClientId>("watch", [this](const auto& client) { return Group::watch(client); });
    messenger.on<ClientId>("unwatch", [this](const auto& client) { Group::unwatch(client); });
    messenger.on<LedgerQuestion>("ledger", [this](const auto& question) { return ledgerPart(question); });
    messenger.on<std::vector<KeyId>>("last use", [this](const auto& keys) { return Group::lastUse(keys); });
}

WallTime GatheringGroup::anHourAgo() const {
    return service().now().wall - std::chrono::hours(1);
}

Gathered<SeriesSet> GatheringGroup::series(const SeriesQuery& query) {
    SeriesQuery wider = query;
    wider.maxClients += query.maxClients > 0 ? spareSeries : 0;
    SeriesSet sum = Group::series(wider).figures;
    auto others =
        messenger_.ask<SeriesSet>("series", SeriesQuery{sum.from, sum.to, sum.step, wider.maxClients}, sum.from);
    for (const SeriesSet& more : others.figures)
        if (more.from == sum.from && more.step == sum.step)
            addSeries(sum, more);
    keepLeaders(sum.clients, query.maxClients);
    return {std::move(sum), std::move(others.missing)};
}

Gathered<ClientPage> GatheringGroup::clients(const ClientQuery& query) {
    const ClientQuery wider{.order = query.order,
                            .limit = query.filter ? allClients : query.offset + query.limit + spareClients};
    auto pages = messenger_.ask<ClientPage>("clients", wider, anHourAgo());
    pages.figures.push_back(Group::clients(wider).figures);
    std::vector<ClientActivity> all;
    std::size_t total = 0;
    for (const ClientPage& page : pages.figures) {
        all.insert(all.end(), page.items.begin(), page.items.end());
        total = std::max(total, query.filter ? 0 : page.total);
    }
    all = summedActivities(all, query.order);
    std::erase_if(all, [&](const ClientActivity& one) { return query.filter && !query.filter(one.client, one.tier); });
    const auto rest = std::span(all).subspan(std::min(query.offset, all.size()));
    const auto items = rest.first(std::min(query.limit, rest.size()));
    return {{{items.begin(), items.end()}, std::max(total, all.size())}, std::move(pages.missing)};
}

Gathered<std::optional<ClientActivity>> GatheringGroup::activityOf(const ClientId& client) {
    auto answers = messenger_.ask<std::optional<ClientActivity>>("activity", client, anHourAgo());
    answers.figures.push_back(Group::activityOf(client).figures);
    std::vector<ClientActivity> all;
    for (const auto& activity : answers.figures)
        if (activity)
            all.push_back(*activity);
    return {all.empty() ? std::nullopt : std::optional(summedActivities(all, {}).front()), std::move(answers.missing)};
}

Gathered<std::vector<RefusalRun>> GatheringGroup::refusals(const RefusalQuery& query) {
    const bool isBounded = query.from && *query.from != WallTime::min();
    const auto others =
        messenger_.ask<std::vector<RefusalRun>>("refusals", query, isBounded ? *query.from : anHourAgo());
    auto runs = Group::refusals(query).figures;
    for (const auto& more : others.figures)
        runs.insert(runs.end(), more.begin(), more.end());
    runs = joinedRuns(std::move(runs));
    runs.resize(std::min(runs.size(), query.limit));
    return {std::move(runs), others.missing};
}

bool GatheringGroup::watch(const ClientId& client) {
    if (!Group::watch(client))
        return false;
    messenger_.tell("watch", client);
    return true;
}

void GatheringGroup::unwatch(const ClientId& client) {
    Group::unwatch(client);
    messenger_.tell("unwatch", client);
}

GatheringGroup::LedgerPart GatheringGroup::ledgerPart(const LedgerQuestion& question) {
    const bool byAccount = question.scan.order == LedgerScan::Order::ByAccount;
    LedgerPart part;
    std::map<std::tuple<AccountId, KeyId, WallTime>, LedgerRow> sums;
    AccountId current;
    Group::scanLedger(question.scan, question.step, [&](const LedgerRow& row) {
        if (byAccount && std::exchange(current, row.account) != row.account && sums.size() >= question.mostRows) {
            part.next = row.account;
            return false;
        }
        const LedgerRow place{question.step ? row.hour - row.hour.time_since_epoch() % *question.step : WallTime(),
                              byAccount ? row.account : AccountId(), byAccount ? row.key : KeyId()};
        LedgerRow& sum = sums.try_emplace({place.account, place.key, place.hour}, place).first->second;
        sum.admitted += row.admitted;
        sum.cost += row.cost;
        sum.refused += row.refused;
        return true;
    });
    for (const auto& entry : sums)
        part.rows.push_back(entry.second);
    return part;
}

MissingNodes GatheringGroup::scanLedger(const LedgerScan& scan, std::optional<std::chrono::hours> step,
                                        const LedgerVisitor& visit) {
    constexpr std::size_t mostRowsInAnswer = 32'000;
    std::set<std::string> missing;
    for (LedgerQuestion question{scan, step, 2000};;
         question.mostRows = std::min(2 * question.mostRows, mostRowsInAnswer)) {
        auto parts = messenger_.ask<LedgerPart>("ledger", question, scan.range.from, std::chrono::minutes(1));
        missing.insert(parts.missing.begin(), parts.missing.end());
        parts.figures.push_back(ledgerPart(question));

        // Accounts are whole only up to where the first node stopped.
        std::optional<AccountId> next;
        std::vector<LedgerRow> rows;
        for (const LedgerPart& part : parts.figures) {
            if (part.next && (!next || rankOf(*part.next) < rankOf(*next)))
                next = part.next;
            rows.insert(rows.end(), part.rows.begin(), part.rows.end());
        }
        std::erase_if(rows, [&](const LedgerRow& row) { return next && rankOf(row.account) >= rankOf(*next); });
        std::sort(rows.begin(), rows.end(), [](const LedgerRow& a, const LedgerRow& b) {
            return std::pair(rankOf(a.account), a.hour) < std::pair(rankOf(b.account), b.hour);
        });
        if (!std::all_of(rows.begin(), rows.end(), visit) || !next)
            return {missing.begin(), missing.end()};
        question.scan.firstAccount = next;
    }
}

std::vector<std::optional<WallTime>> GatheringGroup::lastUse(std::span<const KeyId> keys) {
    using Times = std::vector<std::optional<WallTime>>;
    Times latest = Group::lastUse(keys);
    for (const Times& times : messenger_.ask<Times>("last use", std::vector(keys.begin(), keys.end()), {}).figures)
        for (std::size_t i = 0; i < std::min(times.size(), latest.size()); ++i)
            latest[i] = std::max(latest[i], times[i]);
    return latest;
}

} // namespace penstock
