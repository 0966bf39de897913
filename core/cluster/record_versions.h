#pragma once

#include "core/cluster/merge.h"
#include "core/store/records.h"

namespace penstock {

/// What each of this node's records was when it was last the same as the group's: a version and a digest, kept beside
/// the records. A record that no longer has that digest was edited alone, whoever did it. It throws StorageError.
class RecordVersions {
public:
    explicit RecordVersions(DatabaseFile& file) : file_(file) {}

    /// Gives each record a version for an edit made at `now`.
    void stamp(std::span<SharedRecord> records, WallTime now) const;
    /// Call it once they are stored here.
    void note(std::span<const SharedRecord> records);
    OwnRecords compare(const Records& records) const;

private:
    DatabaseFile& file_;
};

} // namespace penstock
