#pragma once

#include "core/limiter/limiter.h"
#include "core/store/database.h"

/// Counters as rows. Millions share a few paces, so each pace is put into words, or read from them, once.
namespace penstock {

class CounterWriter {
public:
    enum class Table : std::uint8_t { Quotas, Counters };

    explicit CounterWriter(Database& database) : database_(database) {}

    void write(const SavedCounter& saved, Table table) {
        auto& pace = paces_[saved.pace];
        if (pace.empty())
            pace = saved.pace->text();
        database_.run(table == Table::Quotas ? "INSERT OR REPLACE INTO quotas VALUES (?, ?, ?, ?, ?, ?, ?)"
                                             : "INSERT INTO counters VALUES (?, ?, ?, ?, ?, ?, ?)",
                      {static_cast<int>(saved.subject.kind), saved.subject.id, *saved.counter, pace,
                       saved.usage.anchor.count(), saved.usage.used, saved.usage.previous});
    }

private:
    Database& database_;
    absl::flat_hash_map<Interned<Pace>, std::string> paces_;
};

class PaceReader {
public:
    /// `text` is from the current one of `rows`.
    Interned<Pace> read(const Rows& rows, const std::string& text) {
        auto pace = paces_.find(text);
        if (pace == paces_.end())
            pace = paces_.emplace(text, Interned<Pace>(rows.intact(Pace::parse(text)))).first;
        return pace->second;
    }

private:
    absl::flat_hash_map<std::string, Interned<Pace>> paces_;
};

} // namespace penstock
