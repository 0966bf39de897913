#pragma once

#include "core/policy/document.h"
#include "core/service/service.h"

namespace penstock {

struct ResetOutcome {
    Reset reset;
    std::size_t countersCleared = 0;
};
ResetOutcome resetClient(Service& service, Document& fields);

} // namespace penstock
