#include "core/api/admin_query.h"
#include "core/api/admin_routes.h"
#include "core/policy/text.h"
#include "core/service/accounts.h"
#include "core/service/clients.h"
#include "core/service/key_import.h"
#include "core/service/keys.h"
#include "core/service/record_json.h"

#include <boost/json/value_from.hpp>
#include <fmt/format.h>
#include <malloc.h>

namespace penstock {
namespace {

constexpr std::size_t mostRowsShown = 1000;

/// What stands in the path is not quoted: it may be a secret, put there by mistake.
template <class SomeId>
SomeId idIn(const ApiRequest& request, std::string_view example) {
    if (const auto id = SomeId::parse(request.parameter))
        return *id;
    throw ServiceError(ServiceError::Kind::NotFound, fmt::format("The path needs an id, such as {}", example));
}

KeyId keyIn(const ApiRequest& request) {
    return idIn<KeyId>(request, "key_0b7d41c96e25fa38");
}

ClientId accountIn(const ApiRequest& request) {
    return idIn<ClientId>(request, "acct_5f0c2a9e7b31d846");
}

boost::json::object keyJson(Service& service, const OwnedKey& owned) {
    return keysJson(service, {&owned, 1}).front().as_object();
}

ApiAnswer answerWith(Service& service, const IssuedKey& issued, int status) {
    auto object = keyJson(service, issued.owned);
    object["secret"] = issued.secret;
    return ApiAnswer::json(object, status);
}

boost::json::object importJson(const ImportOutcome& outcome) {
    boost::json::array rows;
    boost::json::array secrets;
    for (const auto& imported : outcome.rows) {
        const auto& row = imported.row;
        if (rows.size() < mostRowsShown)
            rows.push_back(boost::json::object{{"line", row.line},
                                               {"name", row.name},
                                               {"tier", row.tier},
                                               {"account", row.account},
                                               {"outcome", imported.isNew ? "create" : "unchanged"},
                                               {"message", imported.remark}});
        if (outcome.applied && imported.secretWasMade)
            secrets.push_back(boost::json::object{
                {"line", row.line}, {"id", imported.key.text()}, {"name", row.name}, {"secret", row.secret}});
    }
    return {{"applied", outcome.applied},
            {"created", outcome.keysCreated},
            {"unchanged", outcome.rows.size() - outcome.keysCreated},
            {"accounts_created", outcome.accountsCreated},
            {"ignored_columns", boost::json::value_from(outcome.ignoredColumns)},
            {"rows", std::move(rows)},
            {"faults", toJson(outcome.faults)},
            {"secrets", std::move(secrets)}};
}

void addKeyFileRoutes(AdminRouter& router, Service& service) {
    router.add("POST", "/v1/keys/import", {"dry_run", "dates"}, [&](const ApiRequest& request) {
        const auto dates = choiceParameter(request, "dates", {"day-first", "month-first"});
        const auto order = !dates                 ? DateOrder::Unknown
                           : dates == "day-first" ? DateOrder::DayFirst
                                                  : DateOrder::MonthFirst;
        auto answer =
            ApiAnswer::json(importJson(importKeys(service, request.body, order, flagParameter(request, "dry_run"))));
        malloc_trim(0); // The rows took several times what their keys do, and malloc would keep it all.
        return answer;
    });
    router.add("GET", "/v1/keys/export", [&](const ApiRequest&) {
        return ApiAnswer{200, "text/csv; charset=utf-8", exportKeys(service)};
    });
}

void addAccountRoutes(AdminRouter& router, Service& service) {
    router.add("GET", "/v1/accounts", listParameters({"tier", "name"}), [&](const ApiRequest& request) {
        const auto records = service.records();
        const auto page =
            records.accounts(pageQueryOf(request), {textParameter(request, "tier"), textParameter(request, "name")});
        return ApiAnswer::json(listJson(page, [&](const Account& account) { return accountJson(records, account); }));
    });
    router.add("POST", "/v1/accounts", [&](const ApiRequest& request) {
        auto document = request.document();
        const auto account = createAccount(service, document);
        return ApiAnswer::json(accountJson(service.records(), account), 201);
    });
    router.add("GET", "/v1/accounts/{id}", [&](const ApiRequest& request) {
        const auto client = accountIn(request);
        const auto records = service.records();
        return ApiAnswer::json(accountJson(records, findAccount(service, records, client), client.simulated));
    });
    router.add("PATCH", "/v1/accounts/{id}", [&](const ApiRequest& request) {
        const auto client = accountIn(request);
        auto document = request.document();
        const auto account = updateAccount(service, client, document);
        return ApiAnswer::json(accountJson(service.records(), account, client.simulated));
    });
    router.add("DELETE", "/v1/accounts/{id}", [&](const ApiRequest& request) {
        deleteAccount(service, idIn<AccountId>(request, "acct_5f0c2a9e7b31d846"));
        return ApiAnswer::noContent();
    });
}

} // namespace

void addKeyRoutes(AdminRouter& router, Service& service) {
    addKeyFileRoutes(router, service);
    router.add("GET", "/v1/keys", listParameters({"account", "name"}), [&](const ApiRequest& request) {
        const auto records = service.records();
        Records::KeyFilter filter{.name = textParameter(request, "name")};
        if (const auto account = textParameter(request, "account"))
            filter.account = findAccount(service, records, findTarget(service, records, *account)).id;
        const auto page = records.keys(pageQueryOf(request), filter);
        return ApiAnswer::json(listJson(keysJson(service, page.items), page.next));
    });
    router.add("POST", "/v1/keys", [&](const ApiRequest& request) {
        auto document = request.document();
        return answerWith(service, createKey(service, document), 201);
    });
    router.add("GET", "/v1/keys/{id}", [&](const ApiRequest& request) {
        return ApiAnswer::json(keyJson(service, findKey(service.records(), keyIn(request))));
    });
    router.add("PATCH", "/v1/keys/{id}", [&](const ApiRequest& request) {
        auto document = request.document();
        return ApiAnswer::json(keyJson(service, updateKey(service, keyIn(request), document)));
    });
    router.add("DELETE", "/v1/keys/{id}", [&](const ApiRequest& request) {
        deleteKey(service, keyIn(request));
        return ApiAnswer::noContent();
    });
    router.add("POST", "/v1/keys/{id}/rotate", [&](const ApiRequest& request) {
        auto document = request.document();
        return answerWith(service, rotateKey(service, keyIn(request), document), 200);
    });
    addAccountRoutes(router, service);
}

} // namespace penstock
