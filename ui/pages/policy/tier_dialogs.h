#pragma once

#include "ui/models/policy_parts.h"
#include "ui/pages/page.h"

namespace penstock::ui {

/// Gets the tier's name once `tiers` has it.
using TierNamed = std::function<void(const QString&)>;

void askToAddTier(Page& page, PolicyParts& tiers, TierNamed done);
/// A tier that is only in the draft is renamed there. One in force is renamed at once, and its accounts follow it.
void askToRenameTier(Page& page, PolicyParts& tiers, int row, TierNamed done);

} // namespace penstock::ui
