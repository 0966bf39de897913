#include "core/api/admin_query.h"
#include "core/api/admin_routes.h"
#include "core/policy/spelling.h"
#include "core/service/key_import.h"
#include "core/service/keys.h"
#include "core/service/record_json.h"

#include <malloc.h>

namespace penstock {
namespace {

constexpr std::array<std::string_view, 3> rowOutcomeNames{"create", "unchanged", "deleted"};

ImportTerms importTermsOf(const ApiRequest& request) {
    const auto dates = choiceParameter(request, "dates", {"day-first", "month-first"});
    return {.dates = !dates                 ? DateOrder::Unknown
                     : dates == "day-first" ? DateOrder::DayFirst
                                            : DateOrder::MonthFirst,
            .dryRun = flagParameter(request, "dry_run"),
            .recreatesDeleted = flagParameter(request, "recreate_deleted"),
            .secretSeed = request.secretSeed};
}

boost::json::value importJson(const ImportOutcome& outcome) {
    boost::json::array rows;
    for (const auto& row : outcome.rows)
        rows.push_back(boost::json::object{{"line", row.line},
                                           {"name", row.name},
                                           {"tier", row.tier},
                                           {"account", row.account},
                                           {"outcome", spell(row.outcome, rowOutcomeNames)},
                                           {"message", row.remark}});
    boost::json::array secrets;
    for (const auto& made : outcome.secrets)
        secrets.push_back(boost::json::object{
            {"line", made.line}, {"id", made.key.text()}, {"name", made.name}, {"secret", made.secret}});

    return {{"applied", outcome.applied},
            {"created", outcome.keysCreated},
            {"unchanged", outcome.keysUnchanged},
            {"deleted", outcome.keysLeftDeleted},
            {"accounts_created", outcome.accountsCreated},
            {"secrets_recovered", outcome.secretsRecovered},
            {"ignored_columns", boost::json::array(outcome.ignoredColumns.begin(), outcome.ignoredColumns.end())},
            {"rows", std::move(rows)},
            {"faults", toJson(outcome.faults.listed())},
            {"faults_total", outcome.faults.total()},
            {"secrets", std::move(secrets)}};
}

} // namespace

void addKeyFileRoutes(AdminRouter& router, Service& service) {
    router.add("POST", "/v1/keys/import", {"dry_run", "dates", "recreate_deleted"}, [&](const ApiRequest& request) {
        auto answer = ApiAnswer::json(importJson(importKeys(service, request.body, importTermsOf(request))));
        malloc_trim(0); // The rows took several times what their keys do, and malloc would keep it all.
        return answer;
    });
    router.add("GET", "/v1/keys/export", [&](const ApiRequest&) {
        return ApiAnswer{200, "text/csv; charset=utf-8", exportKeys(service)};
    });
}

} // namespace penstock
