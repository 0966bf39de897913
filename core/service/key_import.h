#pragma once

#include "core/policy/key_csv.h"
#include "core/service/service.h"

namespace penstock {

struct ImportedRow {
    KeyRow row;
    KeyId key;
    bool isNew = false;
    bool secretWasMade = false;
    std::string remark; ///< Where the row differs from a key that is here already.
};

struct ImportOutcome {
    bool applied = false;
    std::vector<ImportedRow> rows; ///< The good ones.
    std::vector<Fault> faults;     ///< Only a dry run has any: otherwise they are thrown.
    std::size_t keysCreated = 0;
    std::size_t accountsCreated = 0;
    std::vector<std::string> ignoredColumns;
};

/// Creates the keys that are not here yet: all of them, or none if any row is bad. It edits no key that is.
ImportOutcome importKeys(Service& service, std::string_view csv, DateOrder dates, bool dryRun);

} // namespace penstock
