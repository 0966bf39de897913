#include "core/policy/document.h"
#include "core/policy/text.h"

#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

namespace penstock {
namespace {

constexpr int deepestToml = 16;
/// No real field's path is longer. Keeping one for each item of a long list would take a thousand times the file's
/// size.
constexpr std::size_t longestPlacedPath = 128;
constexpr int mostNamedTables = 100'000;

/// toml++ bounds nested values, but recurses once for each part of a dotted key, and searches a list of all the tables
/// that headings and dots have made whenever it meets another.
std::optional<Fault> tooMuchForParser(std::string_view text) {
    int line = 1;
    int dots = 0;
    int namedTables = 0;
    bool lineHasText = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"' || c == '\'' || c == '#') {
            const auto quote = c == '#' ? "\n" : text.substr(at, text.substr(at, 3) == std::string(3, c) ? 3 : 1);
            for (at += quote.size(); at < text.size() && !text.substr(at).starts_with(quote); ++at) {
                at += c == '"' && text[at] == '\\';
                line += at < text.size() && text[at] == '\n';
            }
            at += quote.size() - 1;
            // A multi-line string may end in up to five quotes.
            while (quote.size() == 3 && at + 1 < text.size() && text[at + 1] == c)
                ++at;
        }
        if (c == '\n' || c == '#')
            ++line;
        if (c == '\n' || c == '#' || c == '=' || c == ',')
            dots = 0;
        if (c == '.' && ++dots > deepestToml)
            return Fault{"", fmt::format("a name has more than {} dots", deepestToml), line};
        if ((c == '.' || (c == '[' && !lineHasText)) && ++namedTables > mostNamedTables)
            return Fault{"",
                         fmt::format("there are more than {} headings and dots in names; write some tables inline, "
                                     "in braces",
                                     withCommas(mostNamedTables)),
                         line};
        lineHasText = c != '\n' && c != '#' && (lineHasText || (c != ' ' && c != '\t'));
    }
    return std::nullopt;
}

struct TomlConverter {
    std::map<std::string, int, std::less<>>& lines;
    std::string_view file;

    boost::json::value convert(const toml::node& node, const std::string& path, int depth) {
        const auto line = static_cast<int>(node.source().begin.line);
        if (depth > deepestToml)
            throw InvalidInput({{"", fmt::format("is nested more than {} deep", deepestToml), line}}, file);
        if (path.size() <= longestPlacedPath)
            lines.emplace(path, line);
        if (const auto* table = node.as_table())
            return convertTable(*table, path, depth);
        if (const auto* array = node.as_array()) {
            boost::json::array items;
            for (const auto& item : *array)
                items.push_back(convert(item, itemPath(path, items.size()), depth + 1));
            return items;
        }
        if (const auto* text = node.as_string())
            return boost::json::string(text->get());
        if (const auto* integer = node.as_integer())
            return integer->get();
        if (const auto* number = node.as_floating_point())
            return number->get();
        if (const auto* flag = node.as_boolean())
            return flag->get();
        std::ostringstream date;
        date << toml::node_view(node);
        return boost::json::string(date.str());
    }

    /// toml++ sorts a table by name; the file's own order is what its author expects to see again.
    boost::json::object convertTable(const toml::table& table, const std::string& path, int depth) {
        std::vector<std::pair<const toml::key*, const toml::node*>> members;
        for (const auto& [key, value] : table)
            members.emplace_back(&key, &value);
        std::sort(members.begin(), members.end(),
                  [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
        boost::json::object object;
        for (const auto& [key, value] : members)
            object[key->str()] = convert(*value, memberPath(path, key->str()), depth + 1);
        return object;
    }
};

/// JSON's escapes are TOML's, but JSON leaves DEL as it is.
std::string tomlString(std::string_view text) {
    std::string out;
    for (const char c : boost::json::serialize(boost::json::string(text)))
        out += c == '\x7f' ? "\\u007f" : std::string(1, c);
    return out;
}

std::string tomlKey(std::string_view key) {
    const auto isBare = [](char c) {
        return (lowerCase(c) >= 'a' && lowerCase(c) <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
    };
    return !key.empty() && std::all_of(key.begin(), key.end(), isBare) ? std::string(key) : tomlString(key);
}

std::string tomlValue(const boost::json::value& value, bool mayBreak) {
    std::vector<std::string> parts;
    if (const auto* object = value.if_object()) {
        for (const auto& member : *object)
            if (!member.value().is_null())
                parts.push_back(tomlKey(member.key()) + " = " + tomlValue(member.value(), false));
        return parts.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(parts, ", "));
    }
    if (const auto* array = value.if_array()) {
        for (const auto& item : *array)
            parts.push_back(tomlValue(item, false));
        const auto oneLine = fmt::format("[{}]", fmt::join(parts, ", "));
        const bool breaks = mayBreak && parts.size() > 1 && (array->front().is_object() || oneLine.size() > 90);
        return breaks ? fmt::format("[\n  {},\n]", fmt::join(parts, ",\n  ")) : oneLine;
    }
    if (value.is_double())
        return fmt::to_string(value.get_double());
    return value.is_string() ? tomlString(value.get_string()) : boost::json::serialize(value);
}

bool isSections(const boost::json::value& value) {
    const auto* array = value.if_array();
    return value.is_object() || (array && !array->empty() && array->front().is_object());
}

void appendSection(std::string& out, std::string_view heading, const boost::json::object& members) {
    out += fmt::format("{}{}\n", out.empty() ? "" : "\n", heading);
    for (const auto& member : members)
        if (!member.value().is_null())
            out += fmt::format("{} = {}\n", tomlKey(member.key()), tomlValue(member.value(), true));
}

} // namespace

Document Document::fromToml(std::string_view text, std::string file) {
    if (text.size() > maxTomlBytes)
        throw InvalidInput({{.message = fmt::format("is larger than the limit of {} MiB", maxTomlBytes >> 20)}}, file);
    if (const auto fault = tooMuchForParser(text))
        throw InvalidInput({*fault}, file);
    Document document(nullptr);
    document.file_ = std::move(file);
    try {
        document.value_ = TomlConverter{document.lines_, document.file_}.convert(toml::parse(text), "", 0);
    } catch (const toml::parse_error& error) {
        const auto line = static_cast<int>(error.source().begin.line);
        throw InvalidInput({{"", "this is not valid TOML: " + printable(error.description()), line}}, document.file_);
    }
    return document;
}

std::string formatToml(const boost::json::object& object) {
    std::string out;
    for (const auto& member : object)
        if (!isSections(member.value()) && !member.value().is_null())
            out += fmt::format("{} = {}\n", tomlKey(member.key()), tomlValue(member.value(), true));
    for (const auto& member : object) {
        if (!isSections(member.value()))
            continue;
        const auto name = tomlKey(member.key());
        const auto* table = member.value().if_object();
        if (!table) {
            for (const auto& item : member.value().get_array())
                appendSection(out, fmt::format("[[{}]]", name), item.as_object());
        } else if (std::all_of(table->begin(), table->end(),
                               [](const auto& inner) { return inner.value().is_object(); })) {
            for (const auto& inner : *table)
                appendSection(out, fmt::format("[{}.{}]", name, tomlKey(inner.key())), inner.value().get_object());
        } else {
            appendSection(out, fmt::format("[{}]", name), *table);
        }
    }
    return out;
}

} // namespace penstock
