#include "core/cluster/record_log.h"

#include "core/cluster/scripts.h"
#include "core/cluster/shared_counter.h"
#include "core/cluster/wire.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <spdlog/spdlog.h>

namespace penstock {

template <>
struct wire::Fields<SharedRecord> {
    static auto of(auto& record) { return std::tie(record.name, record.version, record.value); }
};

template <>
struct wire::Fields<AuditEntry> {
    static auto of(auto& entry) {
        return std::tie(entry.action, entry.target, entry.summary, entry.before, entry.after, entry.at);
    }
};

template <>
struct wire::Fields<RecordLog::Entry> {
    static auto of(auto& entry) { return std::tie(entry.records, entry.audit, entry.leadsTo); }
};

namespace {

constexpr std::string_view positionField = "#position";
constexpr std::string_view entryMilliseconds = "120000";
constexpr std::string_view turnMilliseconds = "3000";
constexpr std::chrono::seconds longestWaitForTurn(30);

} // namespace

RecordLog::Position RecordLog::position() {
    return redis_.call({"HGET", redis_.key("records"), positionField}).text;
}

std::optional<RecordLog::Entry> RecordLog::entryAfter(const Position& position) {
    const Reply entry = redis_.call({"GET", redis_.key("after:" + position)});
    return entry.isNil ? std::nullopt : std::optional(wire::unpack<Entry>(boost::json::parse(entry.text)));
}

SharedRecords RecordLog::readAll() {
    SharedRecords records;
    const auto key = redis_.key("records");
    redis_.scan({"HSCAN", key}, {"COUNT", "1000"}, [&](std::vector<Reply>& fields) {
        for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
            const std::string& name = fields[i].text;
            const std::string& stored = fields[i + 1].text;
            if (name != positionField)
                records[name] = {name, std::stoll(stored), stored.substr(stored.find(' ') + 1)};
        }
    });
    return records;
}

std::optional<RecordLog::Position> RecordLog::append(const Position& from, Entry entry,
                                                     std::span<const std::string> resetCounters) {
    entry.leadsTo = formatId("", randomBits());
    std::vector<std::string> words{std::to_string(2 + resetCounters.size()), redis_.key("records"),
                                   redis_.key("after:" + from)};
    words.insert(words.end(), resetCounters.begin(), resetCounters.end());
    words.insert(words.end(), {from, entry.leadsTo, boost::json::serialize(wire::pack(entry)),
                               std::string(entryMilliseconds), SharedCounter::resetMark()});
    for (const SharedRecord& record : entry.records)
        words.insert(words.end(), {record.name, fmt::format("{} {}", record.version, record.value)});

    std::vector<std::string_view> command{"EVAL", scripts::append};
    command.insert(command.end(), words.begin(), words.end());
    return redis_.call(command).number == 1 ? std::optional(entry.leadsTo) : std::nullopt;
}

RecordLog::Turn::Turn(RecordLog& log) : log_(log) {
    const auto giveUpAt = std::chrono::steady_clock::now() + longestWaitForTurn;
    while (log.redis_.call({"SET", log.redis_.key("turn"), log.holder_, "NX", "PX", turnMilliseconds}).isNil) {
        if (std::chrono::steady_clock::now() > giveUpAt)
            throw StoreError(StoreState::Away, "is kept busy by another node's changes");
        // At random, so that a node with a stream of edits cannot always be first.
        std::this_thread::sleep_for(std::chrono::microseconds(500 + randomBits() % 4000));
    }
    log.hasTurn_ = true;
}

RecordLog::Turn::~Turn() {
    log_.hasTurn_ = false;
    try {
        log_.redis_.call({"EVAL", scripts::keepTurn, "1", log_.redis_.key("turn"), log_.holder_, "0"});
    } catch (const StoreError& error) {
        spdlog::debug("The turn is left to lapse: Redis {}", error.what());
    }
}

void RecordLog::prolongTurn(RedisClient& redis) {
    if (hasTurn_)
        redis.call({"EVAL", scripts::keepTurn, "1", redis.key("turn"), holder_, turnMilliseconds});
}

} // namespace penstock
