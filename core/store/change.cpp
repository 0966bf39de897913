#include "core/store/change.h"

#include "core/policy/policy_reader.h"
#include "core/policy/policy_writer.h"

#include <absl/strings/escaping.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>

namespace penstock {
namespace {

namespace json = boost::json;

template <class Record, class Plain>
concept Like = std::same_as<std::remove_const_t<Record>, Plain>;

// Each record's fields, listed once for both directions.
void forEachField(Like<Account> auto& record, auto visit) {
    visit("id", record.id);
    visit("name", record.name);
    visit("tier", record.tier);
    visit("limits", record.limits);
    visit("billing_day", record.billingDay);
}

void forEachField(Like<RetiringSecret> auto& record, auto visit) {
    visit("hash", record.hash);
    visit("until", record.until);
}

void forEachField(Like<Key> auto& record, auto visit) {
    visit("id", record.id);
    visit("account", record.account);
    visit("name", record.name);
    visit("hash", record.hash);
    visit("hint", record.hint);
    visit("enabled", record.enabled);
    visit("expires_at", record.expiresAt);
    visit("note", record.note);
    visit("retiring", record.retiring);
}

void forEachField(Like<Ban> auto& record, auto visit) {
    visit("id", record.id);
    visit("target", record.target);
    visit("until", record.until);
    visit("reason", record.reason);
}

void forEachField(Like<Reset> auto& record, auto visit) {
    visit("client", record.client);
    visit("limit", record.limit);
}

void forEachField(Like<PolicyRevision> auto& record, auto visit) {
    visit("revision", record.revision.number);
    visit("at", record.revision.at);
    visit("source", record.revision.source);
    visit("summary", record.revision.summary);
    visit("policy", record.policy);
}

void forEachField(Like<AuditEntry> auto& record, auto visit) {
    visit("action", record.action);
    visit("target", record.target);
    visit("summary", record.summary);
    visit("before", record.before);
    visit("after", record.after);
    visit("at", record.at);
}

void forEachField(Like<Change> auto& record, auto visit) {
    visit("policy", record.policy);
    visit("accounts", record.accounts);
    visit("keys", record.keys);
    visit("bans", record.bans);
    visit("deleted_accounts", record.deletedAccounts);
    visit("deleted_keys", record.deletedKeys);
    visit("deleted_bans", record.deletedBans);
    visit("resets", record.resets);
    visit("audit", record.audit);
}

template <class Value>
constexpr bool mayBeLeftOut = std::is_same_v<Value, json::value>;
template <class Value>
constexpr bool mayBeLeftOut<std::optional<Value>> = true;
template <class Value>
constexpr bool mayBeLeftOut<std::vector<Value>> = true;

struct Packer {
    static json::value pack(const std::string& text) { return json::string(text); }
    static json::value pack(WallTime time) { return time.time_since_epoch().count(); }
    static json::value pack(const ClientId& client) { return pack(client.text()); }
    static json::value pack(const json::value& value) { return value; }
    static json::value pack(const Policy& policy) { return toJson(policy); }
    static json::value pack(const std::vector<Limit>& limits) { return toJson(limits); }
    static json::value pack(const SecretHash& hash) {
        return pack(absl::Base64Escape(std::string(hash.begin(), hash.end())));
    }
    template <class Kind>
    static json::value pack(Id<Kind> id) {
        return pack(id.text());
    }
    template <class Value>
    static json::value pack(const std::optional<Value>& maybe) {
        return maybe ? pack(*maybe) : nullptr;
    }
    template <class Value>
    static json::value pack(const std::vector<Value>& values) {
        json::array list;
        for (const auto& value : values)
            list.push_back(pack(value));
        return list;
    }
    template <class Record>
    static json::value pack(const Record& record) {
        if constexpr (std::is_integral_v<Record>) {
            return record;
        } else {
            json::object object;
            // Redis holds a change for each record, so what is empty is left out.
            forEachField(record, [&](std::string_view name, const auto& value) {
                if (auto packed = pack(value); !packed.is_null() && (!packed.is_array() || !packed.get_array().empty()))
                    object[name] = std::move(packed);
            });
            return object;
        }
    }
};

/// Boost.JSON and std::optional throw on anything out of place.
struct Unpacker {
    static void unpack(const json::value& from, std::string& text) { text = from.as_string().subview(); }
    static void unpack(const json::value& from, bool& flag) { flag = from.as_bool(); }
    static void unpack(const json::value& from, WallTime& time) { time = WallTime(Duration(from.as_int64())); }
    static void unpack(const json::value& from, ClientId& client) {
        client = ClientId::parse(from.as_string()).value();
    }
    static void unpack(const json::value& from, json::value& value) { value = from; }
    static void unpack(const json::value& from, Policy& policy) { policy = policyFromJson(from); }
    static void unpack(const json::value& from, std::vector<Limit>& limits) {
        Document document(from);
        limits = readLimits(document.root());
        document.throwFaults();
    }
    static void unpack(const json::value& from, SecretHash& hash) {
        std::string bytes;
        if (!absl::Base64Unescape(from.as_string().c_str(), &bytes) || bytes.size() != hash.size())
            throw std::invalid_argument("a hash is not 32 bytes in base 64");
        std::copy(bytes.begin(), bytes.end(), hash.begin());
    }
    template <class Kind>
    static void unpack(const json::value& from, Id<Kind>& id) {
        id = Id<Kind>::parse(from.as_string()).value();
    }
    template <class Value>
    static void unpack(const json::value& from, std::optional<Value>& maybe) {
        if (!from.is_null())
            unpack(from, maybe.emplace());
    }
    template <class Value>
    static void unpack(const json::value& from, std::vector<Value>& values) {
        for (const auto& item : from.as_array())
            unpack(item, values.emplace_back());
    }
    template <class Record>
    static void unpack(const json::value& from, Record& record) {
        if constexpr (std::is_integral_v<Record>) {
            record = from.to_number<Record>();
        } else {
            forEachField(record, [&]<class Value>(std::string_view name, Value& value) {
                if (!mayBeLeftOut<Value> || from.as_object().contains(name))
                    unpack(from.at(name), value);
            });
        }
    }
};

} // namespace

std::string serialise(const Change& change) {
    return json::serialize(Packer::pack(change));
}

Change parseChange(std::string_view text) try {
    Change change;
    Unpacker::unpack(json::parse(text), change);
    return change;
} catch (const std::exception& error) {
    throw InvalidInput("", std::string("this is not a change that this version can read: ") + error.what());
}

} // namespace penstock
