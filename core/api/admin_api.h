#pragma once

#include "core/api/admin_router.h"
#include "core/gate/backend.h"
#include "core/policy/secret.h"

namespace penstock {

/// A backend that gives the router's answers to those who have one of the tokens. The router must outlive it.
std::unique_ptr<Backend> makeAdminApi(const AdminRouter& router, std::vector<SecretHash> tokens);

} // namespace penstock
