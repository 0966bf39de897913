#include "core/cluster/record_versions.h"

#include <boost/endian/conversion.hpp>

namespace penstock {
namespace {

std::int64_t digestOf(const std::string& value) {
    return boost::endian::load_big_s64(hashSecret(value).data());
}

} // namespace

void RecordVersions::stamp(std::span<SharedRecord> records, WallTime now) const {
    const auto database = file_.read();
    for (SharedRecord& record : records)
        record.version =
            std::max(now.time_since_epoch().count(),
                     database->number("SELECT version FROM shared_records WHERE name = ?", {record.name}) + 1);
}

void RecordVersions::note(std::span<const SharedRecord> records) {
    const auto write = [&](Database& database) {
        for (const SharedRecord& record : records)
            database.run("INSERT OR REPLACE INTO shared_records VALUES (?, ?, ?)",
                         {record.name, record.version, digestOf(record.value)});
    };
    if (!records.empty())
        file_.write(write, records.size());
}

OwnRecords RecordVersions::compare(const Records& records) const {
    OwnRecords own;
    const auto add = [&](const auto& item) {
        auto record = SharedRecord::of(item);
        own[record.name] = {.value = std::move(record.value), .editedAlone = true};
    };
    add(records.policy(records.latestRevision()).value());
    records.forEachAccount(add);
    records.forEachKey(add);
    for (const Ban& ban : records.bans())
        add(ban);

    const auto database = file_.read();
    for (auto rows = database->query("SELECT name, version, digest FROM shared_records"); rows.next();) {
        const auto name = rows.text(0);
        if (const auto reset = SharedRecord::resetNamed(name))
            add(*reset);
        OwnRecord& record = own[name];
        record.version = rows.integer(1);
        record.editedAlone = digestOf(record.value) != rows.integer(2);
    }
    return own;
}

} // namespace penstock
