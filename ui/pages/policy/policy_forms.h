#pragma once

#include "ui/widgets/form.h"

/// The fields of a policy's parts.
namespace penstock::ui {

/// The member "limits". A route's must have names.
void addLimitFields(Form& form, bool named = false);
void addTierFields(Form& form);
void addRouteFields(Form& form);
void addNetworkFields(Form& form, const QStringList& tiers);
/// What holds for the whole policy.
void addGeneralFields(Form& form);

QList<Form::Choice> choicesOf(const QStringList& names);

} // namespace penstock::ui
