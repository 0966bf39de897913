#include "core/cluster/record_sync.h"

#include "core/policy/text.h"
#include "core/service/service.h"

#include <fmt/ranges.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

namespace penstock {
namespace {

constexpr std::size_t mostConflictsTold = 10;

std::filesystem::path keepCopyOfRecords(Service& service) {
    auto path =
        service.options().folder / fmt::format("records-before-joining-{}.db", unixSecondsUp(service.now().wall));
    if (!exists(path))
        service.recordFile().copyTo(path);
    return path;
}

} // namespace

RecordSync::RecordSync(Service& service, RedisClient& redis, std::string nodeName)
    : service_(service), nodeName_(std::move(nodeName)), log_(redis), versions_(service.recordFile()) {}

void RecordSync::catchUp() {
    const std::lock_guard lock(mutex_);
    if (follow())
        return;
    const RecordLog::Turn turn(log_);
    reconcile();
    malloc_trim(0); // It held every record, twice.
}

void RecordSync::inTurn(const std::function<void()>& edit) {
    const std::lock_guard lock(mutex_);
    const RecordLog::Turn turn(log_);
    if (!follow())
        reconcile();
    // If the edit fails once Redis has it, this node reads it from the log as the others do.
    written_.reset();
    edit();
    if (const auto written = std::exchange(written_, std::nullopt)) {
        versions_.note(written->records);
        position_ = written->position;
    }
}

void RecordSync::share(const Change& change, std::span<const std::string> resetCounters) {
    auto records = SharedRecord::allIn(change);
    versions_.stamp(records, service_.now().wall);
    try {
        send(*position_, records, change.audit, resetCounters,
             [this](RecordLog::Position position) { written_ = Written{.position = std::move(position)}; });
        written_->records = std::move(records);
    } catch (const StoreError& error) {
        if (!written_)
            throw StoreError(error.state(),
                             error.what() + std::string(", and may yet have taken it: look before you try again"));
        // Others have a part of it already, so it goes ahead. The rest follows when records are next compared.
        spdlog::warn("A large change is only partly shared so far: Redis {}", error.what());
        written_ = Written();
    }
}

void RecordSync::send(RecordLog::Position from, std::span<const SharedRecord> records,
                      const std::optional<AuditEntry>& audit, std::span<const std::string> resetCounters,
                      const std::function<void(RecordLog::Position)>& sent) {
    do {
        const auto some = records.first(std::min(records.size(), RecordLog::mostRecordsInEntry));
        records = records.subspan(some.size());
        const auto to = log_.append(from, {{some.begin(), some.end()}, records.empty() ? audit : std::nullopt},
                                    std::exchange(resetCounters, {}));
        if (!to)
            throw StoreError(StoreState::Away, "has just lost or changed its records");
        from = *to;
        sent(from);
    } while (!records.empty());
}

bool RecordSync::follow() {
    if (!position_)
        return false;
    const auto present = log_.position();
    // The entries of a large change are applied together, since putting each in force copies much of the key index.
    SharedRecords gathered;
    for (auto reached = *position_; reached != present;) {
        auto entry = present.empty() ? std::nullopt : log_.entryAfter(reached);
        if (!entry)
            return false;
        reached = entry->leadsTo;
        for (SharedRecord& record : entry->records)
            gathered[record.name] = record;
        if (!entry->audit && reached != present)
            continue;
        std::vector<SharedRecord> records;
        for (auto& named : std::exchange(gathered, {}))
            records.push_back(std::move(named.second));
        apply(records, std::move(entry->audit));
        versions_.note(records);
        position_ = reached;
    }
    return true;
}

void RecordSync::apply(std::span<const SharedRecord> records, std::optional<AuditEntry> audit) {
    Change change{.audit = std::move(audit)};
    for (const SharedRecord& record : records)
        record.addTo(change);
    if (change != Change())
        service_.applyShared(change);
}

void RecordSync::reconcile() {
    const bool hadJoined = position_.has_value();
    auto position = log_.position();
    const bool wasEmpty = position.empty();
    Merged merged = merge(versions_.compare(service_.records()), log_.readAll(), service_.now().wall);
    std::vector<SharedRecord> all;
    std::vector<SharedRecord> toSend;
    std::vector<SharedRecord> toApply;
    for (Merged::Step& step : merged.steps) {
        if (step.send)
            toSend.push_back(step.record);
        if (step.apply)
            toApply.push_back(step.record);
        all.push_back(std::move(step.record));
    }

    const bool tellsOthers = !wasEmpty && (merged.contributed > 0 || !merged.conflicts.empty());
    const auto audit = tellsOthers || !toApply.empty() ? std::optional(report(merged, toApply.size())) : std::nullopt;
    if (!toSend.empty())
        send(position, toSend, tellsOthers ? audit : std::nullopt, {},
             [&](RecordLog::Position reached) { position = std::move(reached); });
    apply(toApply, audit);
    versions_.note(all);
    position_ = position;
    if (hadJoined && !toSend.empty())
        spdlog::warn("Redis had lost {}, which this node has put back", counted(std::ssize(toSend), "record"));
}

AuditEntry RecordSync::report(const Merged& merged, std::size_t taken) {
    const auto summary = fmt::format("The node {} joined: it took {} from the group and brought {}", nodeName_,
                                     counted(static_cast<std::int64_t>(taken), "record"), merged.contributed);
    spdlog::info("{}", summary);
    AuditEntry audit{.action = "node.join", .target = nodeName_, .summary = summary, .at = service_.now().wall};
    if (merged.conflicts.empty())
        return audit;

    const auto told = std::span(merged.conflicts).first(std::min(merged.conflicts.size(), mostConflictsTold));
    const auto untold = std::ssize(merged.conflicts) - std::ssize(told);
    const auto message = fmt::format("This node's records and the group's disagreed. {}{} What it had is kept in {}",
                                     fmt::join(told, " "), untold > 0 ? fmt::format(" And {} more.", untold) : "",
                                     printable(keepCopyOfRecords(service_).string()));
    spdlog::warn("{}", message);
    service_.notices().raise({Notice::Kind::JoinedWithConflicts, message, audit.at});
    audit.after = {{"conflicts", boost::json::array(told.begin(), told.end())}, {"more", untold}};
    return audit;
}

} // namespace penstock
