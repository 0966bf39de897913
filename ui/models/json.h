#pragma once

#include <QDateTime>
#include <QList>

#include <boost/json/value.hpp>

namespace penstock::ui {

using JsonObject = boost::json::object;

/// Reads an engine's answer. What is absent or of another kind reads as empty, so an older or newer engine still shows.
/// It points into the value that it was made from.
class Json {
public:
    Json() = default;
    Json(const boost::json::value& value) : value_(&value) {}

    explicit operator bool() const { return value_ && !value_->is_null(); }
    Json operator[](std::string_view name) const;
    QList<Json> items() const;
    QList<std::pair<QString, Json>> members() const;

    QString text() const;
    double number() const;
    qint64 count() const { return static_cast<qint64>(number()); }
    bool flag() const { return value_ && *value_ == true; }
    QDateTime time() const;
    boost::json::value copy() const { return value_ ? *value_ : nullptr; }
    JsonObject object() const { return value_ && value_->is_object() ? value_->get_object() : JsonObject(); }
    /// As a person would type it: no quotes around text, and commas between a list's items.
    QString asTyped() const;

    /// The items, each read by `Record::from`.
    template <class Record>
    QList<Record> list() const {
        QList<Record> records;
        for (const Json& item : items())
            records.append(Record::from(item));
        return records;
    }

private:
    const boost::json::value* value_ = nullptr;
};

inline boost::json::value jsonText(const QString& text) {
    return boost::json::string(text.toStdString());
}

/// `theirs`, with what `mine` changed from `base`. Lists keep what either added. Where both set one value, `mine` wins.
JsonObject merged(const JsonObject& base, const JsonObject& mine, JsonObject theirs);

} // namespace penstock::ui
