#pragma once

#include "app/command.h"

#include <boost/json/value.hpp>

namespace penstock {

enum class Format { Table, Json, Csv };

/// --format. The first choice is the default; one that is neither "json" nor "csv" is Format::Table.
Option formatOption(std::vector<std::string> choices = {"table", "json"});
Option rowsFormatOption();
Format formatOf(const Arguments& arguments);

void printJson(const boost::json::value& value);

/// Rows for people, in aligned columns. Any text is safe in a cell.
class Table {
public:
    enum class Align { Left, Right };
    struct Heading {
        std::string title;
        Align align = Align::Left;
    };

    /// If every title is empty, there is no row of titles.
    explicit Table(std::vector<Heading> headings);

    void add(std::vector<std::string> cells);
    bool empty() const { return rows_.size() == 1; }
    std::string text() const;

private:
    std::vector<Heading> headings_;
    std::vector<std::size_t> widths_;
    std::vector<std::vector<std::string>> rows_;
};

} // namespace penstock
