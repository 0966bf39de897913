#include "ui/models/tier_rename.h"

#include "core/policy/policy_writer.h"
#include "ui/models/session.h"
#include "ui/models/transfers.h"

namespace penstock::ui {
namespace {

Tier renamedCopy(const TierRename& rename) {
    Tier copy = *rename.policy.tier(rename.from);
    copy.name = rename.to;
    return copy;
}

Policy withBothTiers(const TierRename& rename) {
    Policy policy = rename.policy;
    if (!rename.halfDone())
        policy.tiers.push_back(renamedCopy(rename));
    for (auto& network : policy.networks)
        if (network.tier == rename.from)
            network.tier = rename.to;
    return policy;
}

void moveAccounts(AdminClient& client, const TierRename& rename, const Progress& progress) {
    const AdminRequest remaining{.path = "/v1/accounts", .query = {{"tier", rename.from}, {"limit", "1000"}}};
    for (bool more = true; more;) {
        const AdminReply page = await(client, remaining);
        for (const Json& account : Json(page.json)["items"].items()) {
            if (!progress(0))
                throw std::runtime_error("The rename is half done. Give the tier the same new name again to finish.");
            await(client, {.method = "PATCH",
                           .path = pathOf("/v1/accounts", account["id"].text()),
                           .json = JsonObject{{"tier", rename.to}}});
        }
        more = bool(Json(page.json)["next"]);
    }
}

} // namespace

bool TierRename::halfDone() const {
    const Tier* target = policy.tier(to);
    return from != to && target && *target == renamedCopy(*this);
}

Job::Work renameTier(AdminEndpoint endpoint, TierRename rename, Job::Finish done) {
    return [=](const Progress& progress) {
        AdminClient client(endpoint);
        await(client,
              {.method = "PUT", .path = "/v1/policy", .json = toJson(withBothTiers(rename)), .ifMatch = rename.etag});
        moveAccounts(client, rename, progress);
        await(client, {.method = "DELETE", .path = "/v1/tiers/" + pathSegment(rename.from)});
        return done;
    };
}

} // namespace penstock::ui
