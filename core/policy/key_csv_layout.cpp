#include "core/policy/key_csv_layout.h"

#include "core/policy/csv.h"
#include "core/policy/document.h"
#include "core/policy/spelling.h"
#include "core/policy/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

namespace penstock {
namespace {

/// "Expires At" and "expires_at" are the same heading.
std::string headingLetters(std::string_view heading) {
    std::string letters;
    for (const char c : heading)
        if (absl::ascii_isalnum(static_cast<unsigned char>(c)))
            letters += absl::ascii_tolower(static_cast<unsigned char>(c));
    return letters;
}

std::optional<KeyColumn> columnHeaded(std::string_view heading) {
    const auto letters = headingLetters(heading);
    for (std::size_t column = 0; column < keyColumnNames.size(); ++column) {
        const auto name = headingLetters(keyColumnNames[column]);
        if (letters == name || letters == name + "s")
            return static_cast<KeyColumn>(column);
    }
    if (letters == "apikey")
        return KeyColumn::Secret;
    if (letters == "expires" || letters == "expiry")
        return KeyColumn::ExpiresAt;
    return std::nullopt;
}

/// The column that an unknown heading may have been meant as, among those that it would do harm to miss.
std::optional<KeyColumn> columnResembling(std::string_view heading) {
    const auto letters = headingLetters(heading);
    const auto resembles = [&](KeyColumn column, std::initializer_list<std::string_view> words) {
        const auto name = spell(column, keyColumnNames);
        return !didYouMean(letters, std::span(&name, 1)).empty() ||
               std::any_of(words.begin(), words.end(),
                           [&](auto word) { return letters.find(word) != std::string::npos; });
    };
    if (resembles(KeyColumn::Secret, {"secret", "token", "apikey"}) || letters.ends_with("key"))
        return KeyColumn::Secret;
    if (resembles(KeyColumn::ExpiresAt, {"expir", "validuntil"}))
        return KeyColumn::ExpiresAt;
    if (resembles(KeyColumn::Account, {"accountname"}))
        return KeyColumn::Account;
    for (const std::string_view state : {"status", "active", "enable", "enabled", "disabled", "revoked", "revokedat",
                                         "suspended", "blocked", "deleted", "deletedat", "inactive"})
        for (const std::string_view prefix : {"", "is", "key"})
            if (letters.starts_with(prefix) && letters.substr(prefix.size()) == state)
                return KeyColumn::Enabled;
    return std::nullopt;
}

bool hasHeading(std::span<const std::string> cells, KeyColumn column) {
    return std::any_of(cells.begin(), cells.end(), [&](const auto& cell) { return columnHeaded(cell) == column; });
}

KeyCsvLayout findKeyHeader(std::string_view text) {
    constexpr int mostTitleRows = 50;
    constexpr std::size_t longestPreamble = 1 << 20;
    Fault missing{"", "there is no header row with the columns name and tier"};
    for (const char delimiter : {',', ';', '\t', '|'}) {
        KeyCsvLayout layout{.delimiter = delimiter};
        int rows = 0;
        try {
            readCsv(text.substr(0, longestPreamble), delimiter, [&](std::span<std::string> cells, int line) {
                const bool name = hasHeading(cells, KeyColumn::Name);
                const bool tier = hasHeading(cells, KeyColumn::Tier);
                if (name && tier) {
                    layout.header.assign(cells.begin(), cells.end());
                    layout.headerLine = line;
                } else if ((name || tier) && missing.line == 0) {
                    missing = {"", fmt::format("the header has no column called {}", name ? "tier" : "name"), line};
                }
                return layout.headerLine == 0 && ++rows <= mostTitleRows;
            });
        } catch (const InvalidInput&) {
            continue; // Quotes are out of place when the delimiter is the wrong one.
        }
        if (layout.headerLine != 0)
            return layout;
    }
    throw InvalidInput({missing});
}

} // namespace

KeyCsvLayout KeyCsvLayout::of(std::string_view text) {
    auto layout = findKeyHeader(text);
    const auto placeOf = [&](KeyColumn column) -> auto& {
        return layout.places[static_cast<std::size_t>(column)];
    };

    std::vector<Fault> faults;
    for (std::size_t place = 0; place < layout.header.size(); ++place) {
        const auto& heading = layout.header[place];
        const auto column = columnHeaded(heading);
        if (column && std::exchange(placeOf(*column), place))
            faults.push_back(
                {std::string(spell(*column, keyColumnNames)), "two columns have this name", layout.headerLine});
        if (!column && !heading.empty())
            layout.ignored.push_back(heading);
    }
    for (const auto& heading : layout.ignored) {
        if (const auto meant = columnResembling(heading); meant && !placeOf(*meant)) {
            // Renaming "revoked" to "enabled" would turn its meaning round.
            const auto remedy = *meant == KeyColumn::Enabled
                                    ? "say which keys work in a column called enabled (true or false)"
                                    : fmt::format("rename it to {}", spell(*meant, keyColumnNames));
            const auto advice =
                fmt::format("the column {} would be ignored; {}, or remove it", inQuotes(heading), remedy);
            faults.push_back({"", advice, layout.headerLine});
        }
    }
    if (!faults.empty())
        throw InvalidInput(std::move(faults));
    return layout;
}

std::string_view KeyCsvLayout::cell(std::span<const std::string> cells, KeyColumn column) const {
    const auto place = places[static_cast<std::size_t>(column)];
    return place && *place < cells.size() ? std::string_view(cells[*place]) : std::string_view();
}

} // namespace penstock
