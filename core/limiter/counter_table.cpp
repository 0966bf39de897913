#include "core/limiter/counter_table.h"

#include "core/limiter/rules.h"

#include <boost/container/small_vector.hpp>

#include <cmath>

namespace penstock {
namespace {

using Entry = CounterTable::Entry;
using Shard = CounterTable::Shard;
static_assert(sizeof(Entry) == 32);

/// Holds the shards of a claim's charges. Taking them in the order of their addresses rules out deadlock.
class ShardLocks {
public:
    ShardLocks(const CounterTable& table, std::span<const Charge> charges) {
        const Subject* last = nullptr;
        for (const Charge& charge : charges) {
            if (last && last->id == charge.subject.id)
                continue;
            last = &charge.subject;
            Shard* shard = &table.shardOf(*last);
            if (std::find(shards_.begin(), shards_.begin() + count_, shard) != shards_.begin() + count_)
                continue;
            std::size_t at = count_++;
            for (; at > 0 && shards_[at - 1] > shard; --at)
                shards_.at(at) = shards_[at - 1];
            shards_[at] = shard;
        }
        for (std::size_t i = 0; i < count_; ++i)
            shards_[i]->mutex.lock();
    }
    ~ShardLocks() {
        for (std::size_t i = 0; i < count_; ++i)
            shards_[i]->mutex.unlock();
    }
    ShardLocks(const ShardLocks&) = delete;
    ShardLocks& operator=(const ShardLocks&) = delete;

private:
    std::array<Shard*, 4> shards_; // an account, a key, an address and that address's overflow
    std::size_t count_ = 0;
};

void noteChange(Shard& shard, const Entry& entry, const Pace& pace) {
    if (survivesCrashes(entry.subject(), pace) && !entry.changed) {
        entry.changed = true;
        shard.changed.push_back(entry);
    }
}

void keep(Shard& shard, const Entry& entry, const Reading& reading) {
    if (entry.pace != reading.pace.id()) [[unlikely]] {
        if (entry.usage != Usage())
            noteChange(shard, entry, *Interned<Pace>::withId(entry.pace));
        entry.pace = reading.pace.id();
    } else if (entry.usage == reading.usage) {
        return;
    }
    entry.usage = reading.usage;
    noteChange(shard, entry, *reading.pace);
}

void read(const Entry* entry, Reading& reading, Now now) {
    if (entry)
        reading.resume(entry->usage, entry->pace, now);
    else
        reading.start(now);
}

SavedCounter savedForm(const Entry& entry, Now now) {
    SavedCounter saved{entry.subject(), entry.counter(), Interned<Pace>::withId(entry.pace), entry.usage};
    saved.usage.anchor += now.wall.time_since_epoch() - saved.pace->clock(now);
    return saved;
}

} // namespace

CounterTable::CounterTable() {
    // Shards of equal size would all double at once, leaving the whole table half empty. Their shares span one
    // doubling instead, so that a client costs the same memory at any size and the pauses for growth are spread out.
    for (std::size_t slot = 0; slot < shardOfSlot_.size(); ++slot)
        shardOfSlot_[slot] =
            static_cast<std::uint8_t>(shardCount * std::log2(1 + static_cast<double>(slot) / (1 << slotBits)));
}

const Entry& CounterTable::insert(Shard& shard, Subject subject, Name counter) {
    const auto [entry, isNew] = shard.entries.insert(Entry::keyOf(subject, counter));
    if (isNew && subject.isAddress())
        addressCounters_.fetch_add(1, std::memory_order_relaxed);
    return *entry;
}

const Charge* CounterTable::settle(const Claim& claim, Circumstances circumstances, Now now, Decision& decision) {
    const std::span<const Charge> charges(claim.charges);
    boost::container::small_vector<Reading, 8> readings;
    boost::container::small_vector<const Entry*, 8> entries(charges.size(), boost::container::default_init);
    const ShardLocks locks(*this, charges);
    for (std::size_t i = 0; i < charges.size(); ++i) {
        entries[i] = shardOf(charges[i].subject).find(charges[i].subject, charges[i].counter);
        read(entries[i], readings.emplace_back(charges[i], claim.cost, circumstances.restraint), now);
    }

    const Reading* refusing = judge(claim, {readings.data(), readings.size()}, circumstances, now, decision);

    // Even a refusal keeps a change of pace, which is what its Retry-After was worked out from.
    bool someAreNew = false;
    for (std::size_t i = 0; i < charges.size(); ++i) {
        if (entries[i])
            keep(shardOf(charges[i].subject), *entries[i], readings[i]);
        else
            someAreNew = true;
    }
    // These come last because an insertion moves the other entries.
    for (std::size_t i = 0; someAreNew && i < charges.size(); ++i) {
        if (!entries[i] && readings[i].usage.used > 0) {
            Shard& shard = shardOf(charges[i].subject);
            keep(shard, insert(shard, charges[i].subject, charges[i].counter), readings[i]);
        }
    }
    return refusing ? refusing->charge : nullptr;
}

Standing CounterTable::standing(const Charge& charge, Restraint restraint, Now now) const {
    Reading reading(charge, 1, restraint);
    Shard& shard = shardOf(charge.subject);
    const std::lock_guard lock(shard.mutex);
    read(shard.find(charge.subject, charge.counter), reading, now);
    return reading.standing(now);
}

bool CounterTable::has(const Charge& charge) const {
    Shard& shard = shardOf(charge.subject);
    const std::lock_guard lock(shard.mutex);
    return shard.find(charge.subject, charge.counter) != nullptr;
}

std::size_t CounterTable::reset(Subject subject, std::optional<std::string_view> limit) {
    Shard& shard = shardOf(subject);
    const std::lock_guard lock(shard.mutex);
    std::size_t cleared = 0;
    for (const Entry& entry : shard.entries) {
        if (entry.subject() != subject)
            continue;
        const Pace& pace = *Interned<Pace>::withId(entry.pace);
        if (limit ? limitNameOf(entry.counter()) != *limit : pace.isCalendar())
            continue;
        entry.usage = {entry.usage.anchor};
        noteChange(shard, entry, pace);
        ++cleared;
    }
    return cleared;
}

template <class Predicate>
void CounterTable::eraseFrom(Shard& shard, Predicate unwanted) {
    const std::lock_guard lock(shard.mutex);
    std::size_t addresses = 0;
    const auto erased = absl::erase_if(shard.entries, [&](const Entry& entry) {
        const bool goes = !entry.changed && unwanted(entry);
        addresses += goes && entry.subject().isAddress();
        return goes;
    });
    if (erased == 0)
        return;
    addressCounters_.fetch_sub(addresses, std::memory_order_relaxed);
    if (shard.entries.size() < shard.entries.capacity() / 4)
        shard.entries.rehash(0);
}

void CounterTable::sweep(std::size_t shard, Now now) {
    eraseFrom(shards_[shard],
              [&](const Entry& entry) { return isSpent(*Interned<Pace>::withId(entry.pace), entry.usage, now); });
}

void CounterTable::forgetSimulated() {
    for (Shard& shard : shards_)
        eraseFrom(shard, [](const Entry& entry) { return entry.subject().simulated; });
}

std::size_t CounterTable::size() const {
    std::size_t total = 0;
    for (Shard& shard : shards_) {
        const std::lock_guard lock(shard.mutex);
        total += shard.entries.size();
    }
    return total;
}

std::vector<SavedCounter> CounterTable::save(std::size_t shard, Now now) const {
    std::vector<SavedCounter> saved;
    const std::lock_guard lock(shards_[shard].mutex);
    for (const Entry& entry : shards_[shard].entries)
        if (!entry.subject().simulated && !isSpent(*Interned<Pace>::withId(entry.pace), entry.usage, now))
            saved.push_back(savedForm(entry, now));
    return saved;
}

std::vector<SavedCounter> CounterTable::takeChanged(Now now) {
    std::vector<SavedCounter> saved;
    for (Shard& shard : shards_) {
        const std::lock_guard lock(shard.mutex);
        for (const Entry& key : std::exchange(shard.changed, {})) {
            const Entry& entry = *shard.entries.find(key);
            entry.changed = false;
            saved.push_back(savedForm(entry, now));
        }
    }
    return saved;
}

void CounterTable::restore(const SavedCounter& saved, Now now) {
    const Pace& pace = *saved.pace;
    Usage usage = saved.usage;
    if (!pace.isCalendar()) {
        const Duration t = pace.clock(now);
        const Duration latest = withAlgorithm(pace, [&](auto algorithm) { return algorithm.open(pace, t, 0).anchor; });
        usage.anchor = std::min(usage.anchor - now.wall.time_since_epoch() + t, latest);
    }
    Shard& shard = shardOf(saved.subject);
    const std::lock_guard lock(shard.mutex);
    if (isSpent(pace, usage, now) && !shard.find(saved.subject, saved.counter))
        return;
    const Entry& entry = insert(shard, saved.subject, saved.counter);
    entry.pace = saved.pace.id();
    entry.usage = usage;
}

} // namespace penstock
