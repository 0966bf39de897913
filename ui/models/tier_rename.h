#pragma once

#include "core/client/admin_client.h"
#include "core/policy/policy.h"
#include "ui/models/job.h"

namespace penstock::ui {

struct TierRename {
    Policy policy; ///< In force.
    std::string etag;
    std::string from;
    std::string to;

    /// Whether the policy has both tiers on the same terms, as a rename that was cut short leaves it.
    bool halfDone() const;
};

/// Copies the tier, moves its networks and accounts to the copy, and removes it. Each step keeps every client's limits.
Job::Work renameTier(AdminEndpoint endpoint, TierRename rename, Job::Finish done);

} // namespace penstock::ui
