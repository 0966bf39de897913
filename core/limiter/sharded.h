#pragma once

#include "core/limiter/claim.h"

#include <absl/container/flat_hash_map.h>

#include <mutex>

namespace penstock {

/// A value for each of some subjects, behind many locks so that threads seldom meet.
template <class Value>
class Sharded {
public:
    using Map = absl::flat_hash_map<Subject, Value>;
    static constexpr std::size_t shardCount = 256;

    /// Calls `use` with the map that holds, or would hold, `subject`, under its lock.
    template <class Use>
    decltype(auto) with(Subject subject, Use use) const {
        return withShard(absl::Hash<Subject>()(subject) >> 56, use);
    }

    template <class Use>
    decltype(auto) withShard(std::size_t index, Use use) const {
        const std::lock_guard lock(shards_[index].mutex);
        return use(shards_[index].map);
    }

private:
    struct alignas(64) Shard {
        std::mutex mutex;
        Map map;
    };
    mutable std::array<Shard, shardCount> shards_;
};

} // namespace penstock
