#include "core/limiter/counter_table.h"

#include "core/limiter/rules.h"

#include <cmath>

namespace penstock {
namespace {

using Entry = CounterTable::Entry;
using Shard = CounterTable::Shard;
static_assert(sizeof(Entry) == 32);

template <class Item, std::size_t Count>
auto roomFor([[maybe_unused]] std::size_t size) {
    if constexpr (Count == std::dynamic_extent)
        return absl::InlinedVector<Item, 8>(size);
    else
        return std::array<Item, Count>();
}

/// Holds some shards, which may repeat. Taking them in the order of their addresses rules out deadlock.
class ShardLocks {
public:
    explicit ShardLocks(std::span<Shard* const> shards) : shards_(shards) {
        forEachInOrder([](Shard& shard) { shard.mutex.lock(); });
    }
    ~ShardLocks() {
        forEachInOrder([](Shard& shard) { shard.mutex.unlock(); });
    }
    ShardLocks(const ShardLocks&) = delete;
    ShardLocks& operator=(const ShardLocks&) = delete;

private:
    template <class Visit>
    void forEachInOrder(Visit visit) const {
        for (Shard* last = nullptr;;) {
            Shard* next = nullptr;
            for (Shard* shard : shards_)
                if (std::less()(last, shard) && (!next || shard < next))
                    next = shard;
            if (!next)
                return;
            visit(*(last = next));
        }
    }

    std::span<Shard* const> shards_;
};

void noteChange(Shard& shard, const Entry& entry, const Pace& pace) {
    if (survivesCrashes(entry.subject(), pace) && !entry.changed) [[unlikely]]
        shard.markChanged(entry);
}

void keep(Shard& shard, const Entry& entry, const Reading& reading) {
    if (entry.pace != reading.paceId) [[unlikely]] {
        if (entry.usage != Usage())
            noteChange(shard, entry, *Interned<Pace>::withId(entry.pace));
        entry.pace = reading.paceId;
    } else if (entry.usage.used == reading.usage.used && entry.usage.anchor == reading.usage.anchor) {
        return;
    }
    // Field by field: a wide copy of what was just written in parts would stall.
    entry.usage.anchor = reading.usage.anchor;
    entry.usage.used = reading.usage.used;
    entry.usage.previous = reading.usage.previous;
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

Usage liveForm(const SavedCounter& saved, Now now) {
    Usage usage = saved.usage;
    usage.anchor -= now.wall.time_since_epoch() - saved.pace->clock(now);
    return usage;
}

} // namespace

CounterTable::CounterTable() {
    // Shards of equal size would all double at once, leaving the whole table half empty. Their shares span one
    // doubling instead, so that a client costs the same memory at any size and the pauses for growth are spread out.
    for (std::size_t slot = 0; slot < shardOfSlot_.size(); ++slot)
        shardOfSlot_[slot] =
            static_cast<std::uint8_t>(shardCount * std::log2(1 + static_cast<double>(slot) / (1 << slotBits)));
}

[[gnu::noinline]] void Shard::markChanged(const Entry& entry) {
    entry.changed = true;
    changed.push_back(entry);
}

[[gnu::noinline]] const Entry& CounterTable::insert(Shard& shard, Subject subject, Name counter) {
    const auto [entry, isNew] = shard.entries.insert(Entry::keyOf(subject, counter));
    if (isNew && subject.isAddress())
        addressCounters_.fetch_add(1, std::memory_order_relaxed);
    return *entry;
}

template <std::size_t Count>
[[gnu::flatten]] const Charge* CounterTable::settleEach(const Claim& claim, const Circumstances& circumstances, Now now,
                                                        Decision& decision) {
    const std::span<const Charge, Count> charges(claim.charges.data(), claim.charges.size());
    auto shards = roomFor<Shard*, Count>(charges.size());
    auto entries = roomFor<const Entry*, Count>(charges.size());
    auto readings = roomFor<Reading, Count>(charges.size());
    for (std::size_t i = 0; i < charges.size(); ++i) {
        shards[i] = i > 0 && charges[i].subject.id == charges[0].subject.id ? shards[0] : &shardOf(charges[i].subject);
        readings[i].prepare(charges[i], claim.cost, circumstances.restraint);
    }
    const ShardLocks locks(shards);
    shards.front()->entries.prefetch(Entry::keyOf(charges[0].subject, charges[0].counter));
    for (std::size_t i = 0; i < charges.size(); ++i)
        entries[i] = shards[i]->find(charges[i].subject, charges[i].counter);
    for (std::size_t i = 0; i < charges.size(); ++i)
        read(entries[i], readings[i], now);

    const Reading* refusing = judge(claim, readings, circumstances, now, decision);

    // Even a refusal keeps a change of pace, which is what its Retry-After was worked out from.
    for (std::size_t i = 0; i < charges.size(); ++i)
        if (entries[i])
            keep(*shards[i], *entries[i], readings[i]);
    // New counters come last, because an insertion moves the other entries.
    for (std::size_t i = 0; i < charges.size(); ++i)
        if (!entries[i] && readings[i].usage.used > 0) [[unlikely]]
            keep(*shards[i], insert(*shards[i], charges[i].subject, charges[i].counter), readings[i]);
    return refusing ? refusing->charge : nullptr;
}

const Charge* CounterTable::settle(const Claim& claim, const Circumstances& circumstances, Now now,
                                   Decision& decision) {
    switch (claim.charges.size()) {
    case 0:
        judge(claim, {}, circumstances, now, decision);
        return nullptr;
    case 1:
        return settleEach<1>(claim, circumstances, now, decision);
    case 2:
        return settleEach<2>(claim, circumstances, now, decision);
    case 3:
        return settleEach<3>(claim, circumstances, now, decision);
    default:
        return settleEach<std::dynamic_extent>(claim, circumstances, now, decision);
    }
}

Standing CounterTable::standing(const Charge& charge, Restraint restraint, Now now) const {
    Reading reading;
    reading.prepare(charge, 1, restraint);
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
        if (!isClearedBy(limit, entry.counter(), pace))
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
    Usage usage = liveForm(saved, now);
    if (!pace.isCalendar()) {
        const Duration t = pace.clock(now);
        const Duration latest = withAlgorithm(pace, [&](auto algorithm) { return algorithm.open(pace, t, 0).anchor; });
        usage.anchor = std::min(usage.anchor, latest);
    }
    Shard& shard = shardOf(saved.subject);
    const std::lock_guard lock(shard.mutex);
    if (isSpent(pace, usage, now) && !shard.find(saved.subject, saved.counter))
        return;
    const Entry& entry = insert(shard, saved.subject, saved.counter);
    entry.pace = saved.pace.id();
    entry.usage = usage;
}

std::optional<SavedCounter> CounterTable::find(Subject subject, Name counter, Now now) const {
    Shard& shard = shardOf(subject);
    const std::lock_guard lock(shard.mutex);
    const Entry* entry = shard.find(subject, counter);
    return entry ? std::optional(savedForm(*entry, now)) : std::nullopt;
}

void CounterTable::adopt(const SavedCounter& saved, bool mayFall, Now now) {
    const Reading news{.pace = &*saved.pace, .paceId = saved.pace.id(), .usage = liveForm(saved, now)};
    Shard& shard = shardOf(saved.subject);
    const std::lock_guard lock(shard.mutex);
    const Entry& entry = insert(shard, saved.subject, saved.counter);
    const bool isOld =
        entry.pace == news.paceId && entry.usage.anchor == news.usage.anchor && entry.usage.used > news.usage.used;
    if (mayFall || !isOld)
        keep(shard, entry, news);
}

} // namespace penstock
