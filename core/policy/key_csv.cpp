#include "core/policy/key_csv.h"

#include "core/policy/csv.h"
#include "core/policy/key_csv_layout.h"
#include "core/policy/loose_time.h"
#include "core/policy/spelling.h"
#include "core/policy/text.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace penstock {
namespace {

void requireUtf8Csv(std::string_view text) {
    namespace utf = boost::locale::utf;
    for (auto at = text.begin(); at != text.end();) {
        const auto start = at;
        const auto character = utf::utf_traits<char>::decode(at, text.end());
        if (character == utf::illegal || character == utf::incomplete || character == 0) {
            const auto line = static_cast<int>(std::count(text.begin(), start, '\n')) + 1;
            throw InvalidInput({{"", "this is not UTF-8 text; save the file as \"CSV UTF-8\"", line}});
        }
    }
}

/// A cell for a message. A secret may have slipped into any column, so only words and dates are shown whole.
std::string shownCell(std::string_view cell) {
    const auto digits = std::count_if(cell.begin(), cell.end(), absl::ascii_isdigit);
    const auto letters = std::count_if(cell.begin(), cell.end(), absl::ascii_isalpha);
    const bool word = digits <= 1 && cell.size() <= 16;
    const bool date = letters <= 5 && digits <= 14 && cell.find_first_of(" ./:-") < 5;
    return inQuotes(word || date || cell.size() <= 6 ? std::string(cell) : secretHint(cell));
}

bool isOneOf(std::string_view cell, std::initializer_list<const char*> words) {
    const auto lower = absl::AsciiStrToLower(std::string(cell));
    return std::find(words.begin(), words.end(), lower) != words.end();
}

class KeyCsvReader {
public:
    KeyCsvReader(std::string_view text, const Policy& policy) : layout_(KeyCsvLayout::of(text)), policy_(policy) {
        file_.ignoredColumns = layout_.ignored;
        file_.rows.reserve(std::min<std::size_t>(std::count(text.begin(), text.end(), '\n'), maxKeyCsvRows));
        readCsv(text, layout_.delimiter, [this](std::span<std::string> cells, int line) {
            const bool header = std::equal(cells.begin(), cells.end(), layout_.header.begin(), layout_.header.end());
            if (line > layout_.headerLine && !header)
                addRow(cells, line);
            return true;
        });
    }

    KeyFile finish(DateOrder order) && {
        settleDates(order);
        std::erase_if(file_.rows, [](const KeyRow& row) { return row.line == badRow; });
        return std::move(file_);
    }

private:
    /// In place of the line of a row whose date has proved bad.
    static constexpr int badRow = -1;

    /// A date whose meaning depends on the order of day and month.
    struct OrderedDate {
        int line;
        LooseTime readings;
        std::string text;
    };

    void fault(const KeyRow& row, KeyColumn column, std::string message) {
        file_.faults.add({std::string(spell(column, keyColumnNames)), std::move(message), row.line});
    }

    void addRow(std::span<const std::string> cells, int line) {
        if (++rowCount_ > maxKeyCsvRows)
            throw InvalidInput("", fmt::format("a file may have {} at most", counted(maxKeyCsvRows, "row")));
        const auto faultsBefore = file_.faults.total();
        KeyRow row{.line = line};
        readRow(row, cells);
        if (file_.faults.total() == faultsBefore)
            file_.rows.push_back(std::move(row));
    }

    void readRow(KeyRow& row, std::span<const std::string> cells) {
        const auto beyond = cells.subspan(std::min(cells.size(), layout_.header.size()));
        if (std::any_of(beyond.begin(), beyond.end(), [](const auto& cell) { return !cell.empty(); })) {
            file_.faults.add({"", "this row has more cells than the header; is a pair of quotes missing?", row.line});
            return;
        }

        const auto cell = [&](KeyColumn column) { return layout_.cell(cells, column); };
        row.name = unescapeFormula(cell(KeyColumn::Name));
        row.account = unescapeFormula(cell(KeyColumn::Account));
        row.note = unescapeFormula(cell(KeyColumn::Note));
        row.id = KeyId::parse(cell(KeyColumn::Id));
        if (row.name.empty())
            fault(row, KeyColumn::Name, "is empty");
        readTier(row, unescapeFormula(cell(KeyColumn::Tier)));
        readSecret(row, cell(KeyColumn::Secret));
        readExpiry(row, cell(KeyColumn::ExpiresAt));

        row.enabled = !isOneOf(cell(KeyColumn::Enabled), {"false", "no", "n", "0"});
        if (row.enabled && !isOneOf(cell(KeyColumn::Enabled), {"", "true", "yes", "y", "1"}))
            fault(row, KeyColumn::Enabled,
                  fmt::format("{} is neither true nor false", shownCell(cell(KeyColumn::Enabled))));
    }

    void readTier(KeyRow& row, std::string_view cell) {
        const auto sameLetters = [&](const Tier& tier) { return equalIgnoringCase(tier.name, cell); };
        const auto& tiers = policy_.tiers;
        const auto* tier = policy_.tier(cell);
        if (!tier && std::count_if(tiers.begin(), tiers.end(), sameLetters) == 1)
            tier = &*std::find_if(tiers.begin(), tiers.end(), sameLetters);
        if (!tier)
            return fault(row, KeyColumn::Tier, cell.empty() ? "is empty" : "there is no tier " + shownCell(cell));

        row.tier = tier->name;
        if (row.account.empty())
            return;
        const auto& [firstTier, firstLine] = accounts_.try_emplace(row.account, tier, row.line).first->second;
        if (firstTier != tier)
            fault(row, KeyColumn::Tier,
                  fmt::format("line {} has this account on {}, and an account has one tier", firstLine,
                              inQuotes(firstTier->name)));
    }

    void readSecret(KeyRow& row, std::string_view cell) {
        if (cell.empty())
            return;
        row.secret = cell;
        const auto [first, isNew] = secretLines_.try_emplace(hashSecret(cell), row.line);
        if (absl::StrContains(row.secret, "E+") && cell.find_first_not_of("0123456789.,E+") == std::string_view::npos)
            fault(row, KeyColumn::Secret, "a spreadsheet has rounded this to a number; format the column as text");
        else if (!isNew)
            fault(row, KeyColumn::Secret, fmt::format("is the same as on line {}", first->second));
    }

    void readExpiry(KeyRow& row, std::string_view cell) {
        if (isOneOf(cell, {"", "never", "none", "null", "n/a", "-"}))
            return;
        const auto readings = readLooseTime(cell);
        if (readings.dayFirst != readings.monthFirst)
            dates_.push_back({row.line, readings, std::string(cell)});
        else if (readings.dayFirst)
            row.expiresAt = readings.dayFirst;
        else
            fault(row, KeyColumn::ExpiresAt, fmt::format("{} is not a date; write it as 2030-01-31", shownCell(cell)));
    }

    /// 31/01/2030 anywhere in the file tells how to read 01/02/2030.
    DateOrder evidentOrder() const {
        const auto anyDate = [&](auto test) { return std::any_of(dates_.begin(), dates_.end(), test); };
        const bool dayFirst = anyDate([](const OrderedDate& date) { return !date.readings.monthFirst; });
        const bool monthFirst = anyDate([](const OrderedDate& date) { return !date.readings.dayFirst; });
        return dayFirst == monthFirst ? DateOrder::Unknown : dayFirst ? DateOrder::DayFirst : DateOrder::MonthFirst;
    }

    void settleDates(DateOrder given) {
        const auto order = given == DateOrder::Unknown ? evidentOrder() : given;
        auto next = file_.rows.begin();
        for (const auto& date : dates_) {
            next = std::find_if(next, file_.rows.end(), [&](const KeyRow& row) { return row.line >= date.line; });
            KeyRow dropped{.line = date.line};
            auto& row = next != file_.rows.end() && next->line == date.line ? *next : dropped;
            row.expiresAt = order == DateOrder::Unknown    ? date.readings.certain()
                            : order == DateOrder::DayFirst ? date.readings.dayFirst
                                                           : date.readings.monthFirst;
            if (row.expiresAt)
                continue;
            const auto* problem =
                order == DateOrder::Unknown
                    ? "is ambiguous: say whether dates are day-first or month-first, or write it as 2030-01-31"
                : order == DateOrder::DayFirst ? "is not a date with the day first"
                                               : "is not a date with the month first";
            fault(row, KeyColumn::ExpiresAt, fmt::format("{} {}", inQuotes(date.text), problem));
            row.line = badRow;
        }
    }

    KeyCsvLayout layout_;
    const Policy& policy_;
    KeyFile file_;
    std::size_t rowCount_ = 0;
    std::vector<OrderedDate> dates_;
    absl::flat_hash_map<SecretHash, int> secretLines_;
    absl::flat_hash_map<std::string, std::pair<const Tier*, int>> accounts_;
};

} // namespace

KeyFile readKeyCsv(std::string_view text, const Policy& policy, DateOrder dates) {
    if (text.size() > maxKeyCsvBytes)
        throw InvalidInput("", fmt::format("a file may have {} MiB at most", maxKeyCsvBytes >> 20));
    requireUtf8Csv(text);
    return KeyCsvReader(text, policy).finish(dates);
}

std::string keyCsvHeader() {
    return "id,name,tier,account,enabled,expires_at,note,hint,last_used_at\n";
}

void appendKeyCsvRow(std::string& out, const Key& key, const Account& account, std::optional<WallTime> lastUsed) {
    const auto timeCell = [](std::optional<WallTime> time) { return time ? formatTime(*time) : std::string(); };
    appendCsvRow(out, {key.id.text(), key.name, account.tier, account.name, key.enabled ? "true" : "false",
                       timeCell(key.expiresAt), key.note, key.hint, timeCell(lastUsed)});
}

} // namespace penstock
