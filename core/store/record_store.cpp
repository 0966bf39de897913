#include "core/store/record_store.h"

#include "core/policy/policy_writer.h"
#include "core/policy/text.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace penstock {
namespace {

/// A folder that has lost its records is not a new one: to start it afresh would make every customer anonymous.
const std::filesystem::path& withRecordsIfUsed(const std::filesystem::path& folder) {
    if (!exists(folder / recordSchema.fileName) && exists(folder / usageSchema.fileName))
        throw StorageError(fmt::format("{} is missing, though {} is there. Restore it from a backup",
                                       printable((folder / recordSchema.fileName).string()), usageSchema.fileName));
    return folder;
}

void putRow(Database& database, const PolicyRevision& stored) {
    const auto& revision = stored.revision;
    database.run("INSERT OR REPLACE INTO policy_revisions VALUES (?, ?, ?, ?, ?)",
                 {revision.number, revision.at, revision.source, revision.summary,
                  boost::json::serialize(toJson(stored.policy))});
}

void putRow(Database& database, const Account& account) {
    const auto name = folded(account.name);
    // Each key's words begin with its account's name.
    if (auto old = database.query("SELECT folded FROM accounts WHERE id = ?", {account.id});
        old.next() && old.text(0) != name)
        database.run("UPDATE keys SET words = ? || substr(words, length(?) + 1) WHERE account = ?",
                     {name, old.text(0), account.id});
    const auto limits =
        account.limits.empty() ? std::nullopt : std::optional(boost::json::serialize(toJson(account.limits)));
    database.run("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?, ?, ?, ?)",
                 {account.id, account.name, account.tier, limits, account.billingDay, name});
}

void putRow(Database& database, const Key& key) {
    database.run("INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, "
                 "coalesce((SELECT folded FROM accounts WHERE id = ?2), '') || char(10) || ?9 || char(10) || ?10)",
                 {key.id, key.account, key.name, key.hash, key.hint, key.enabled, key.expiresAt, key.note,
                  folded(key.name), folded(key.hint + '\n' + key.note)});
    int position = 0;
    for (const auto& former : key.retiring)
        database.run("INSERT INTO former_secrets VALUES (?, ?, ?, ?)", {key.id, position++, former.hash, former.until});
}

void putRow(Database& database, const Ban& ban) {
    database.run("INSERT OR REPLACE INTO bans VALUES (?, ?, ?, ?)", {ban.id, ban.target.text(), ban.until, ban.reason});
}

void putRow(Database& database, const AuditEntry& entry) {
    database.run("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                 {entry.at, entry.action, entry.target, entry.summary,
                  folded(fmt::format("{}\n{}\n{}", entry.action, entry.target, entry.summary)),
                  boost::json::serialize(entry.before), boost::json::serialize(entry.after)});
}

void removeKeyRows(Database& database, KeyId id, std::vector<Key>& removed) {
    if (auto key = readKey(database, id)) {
        database.run("DELETE FROM keys WHERE id = ?", {id});
        database.run("DELETE FROM former_secrets WHERE key = ?", {id});
        removed.push_back(std::move(*key));
    }
}

void writeChange(Database& database, const Change& change, std::vector<Key>& removed) {
    if (change.policy)
        putRow(database, *change.policy);
    for (const auto& account : change.accounts)
        putRow(database, account);
    for (const auto& key : change.keys) {
        removeKeyRows(database, key.id, removed);
        putRow(database, key);
    }
    for (const auto& ban : change.bans)
        putRow(database, ban);

    for (const auto id : change.deletedKeys) {
        database.run("INSERT OR REPLACE INTO deleted_keys SELECT id, name FROM keys WHERE id = ?", {id});
        removeKeyRows(database, id, removed);
    }
    for (const auto id : change.deletedAccounts) {
        database.run("INSERT OR REPLACE INTO deleted_accounts SELECT id, name FROM accounts WHERE id = ?", {id});
        database.run("DELETE FROM accounts WHERE id = ?", {id});
    }
    for (const auto id : change.deletedBans)
        database.run("DELETE FROM bans WHERE id = ?", {id});
    if (change.audit)
        putRow(database, *change.audit);
}

} // namespace

RecordStore::RecordStore(const std::filesystem::path& folder, DatabaseFile::Check check)
    : file_(withRecordsIfUsed(folder), recordSchema, check) {}

std::vector<Key> RecordStore::apply(const Change& change) {
    std::vector<Key> removed;
    file_.write([&](Database& database) { writeChange(database, change, removed); }, change.keys.size());
    return removed;
}

} // namespace penstock
