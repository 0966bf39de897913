#pragma once

#include "app/managed_engine.h"
#include "app/output.h"
#include "app/terminal.h"

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

/// What the management commands share: from options to the admin API's requests, and from its answers to text.
namespace penstock {

/// `own`, then --format and the options that choose an engine.
std::vector<Option> managementOptions(const std::vector<Option>& own = {});
/// The same for a list, with --search and --limit.
std::vector<Option> listOptions(const std::vector<Option>& own = {});
/// --from and --to.
std::vector<Option> periodOptions();

/// A date, with or without a time.
std::optional<WallTime> timeOf(const Arguments& arguments, const std::string& option,
                               std::string_view examples = R"(2030-01-31 or "2030-01-31 14:05")");
WallTime wallClock();

/// Each of these options that was given, under the same name: "--billing-day" is "billing_day".
boost::json::object fieldsOf(const Arguments& arguments, std::initializer_list<const char*> options);
/// A GET with those as its query, and the times of periodOptions().
AdminRequest queryOf(std::string path, const Arguments& arguments, std::initializer_list<const char*> options = {});

/// A field of an answer, such as "name" or "last_minute/refused", as text; empty if it is null or absent.
std::string textAt(const boost::json::value& item, std::string_view field);
std::int64_t numberAt(const boost::json::value& item, std::string_view field);

struct Column {
    /// A table shows whole seconds, and rounds a deadline up so that it is never early.
    enum class Kind { Text, Number, Time, Deadline };

    std::string title;
    std::string field;
    Kind kind = Kind::Text;
    /// For a table's cell that is more than its field.
    std::function<std::string(const boost::json::value& item)> show;
};

std::string tableOf(const boost::json::array& items, std::span<const Column> columns);
/// One record, a column to a line; empty ones are left out.
std::string detailsOf(const boost::json::value& item, std::span<const Column> columns);

struct Listing {
    AdminRequest request;
    std::vector<Column> columns;
    std::string whenEmpty;
    /// How many rows a table has without --limit. JSON and CSV come whole.
    std::optional<std::size_t> usualRows;
};

/// Fetches each page, and prints the list as --format says. Returns the answer's other fields.
boost::json::object printList(AdminClient& api, Listing listing, const Arguments& arguments);

/// Prints `answer` if JSON was asked for, and otherwise `text`.
ExitStatus printResult(const Arguments& arguments, const boost::json::value& answer, const std::string& text);

/// The key with that id, name or hint; the account with that id or name. They throw InvalidInput unless there is one.
boost::json::value findKey(AdminClient& api, const std::string& name);
boost::json::value findAccount(AdminClient& api, const std::string& name);

} // namespace penstock
