#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

enum class KeyColumn { Name, Tier, Account, Secret, ExpiresAt, Note, Id, Enabled, Hint, LastUsedAt };
inline constexpr std::array<std::string_view, 10> keyColumnNames{"name", "tier", "account", "secret", "expires_at",
                                                                 "note", "id",   "enabled", "hint",   "last_used_at"};

/// How a file of keys is laid out, going by its header.
struct KeyCsvLayout {
    /// Looks past any title rows. Throws InvalidInput if there is no header, or one that could be misread.
    static KeyCsvLayout of(std::string_view text);

    /// Empty if the file or the row lacks that column.
    std::string_view cell(std::span<const std::string> cells, KeyColumn column) const;

    char delimiter = ',';
    int headerLine = 0;
    std::vector<std::string> header;
    std::array<std::optional<std::size_t>, keyColumnNames.size()> places;
    std::vector<std::string> ignored;
};

} // namespace penstock
