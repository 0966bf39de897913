#pragma once

#include <QDateTime>
#include <QString>

#include <string_view>

/// Numbers and times as the console words them.
namespace penstock::ui {

inline QString qs(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// What stands for a value that does not exist.
inline const QString noValue = QStringLiteral("–");

/// "12,345".
QString wholeNumber(qint64 number);
/// Three digits at most: "0.25", "120", "12.3k", "4M".
QString shortNumber(double number);
/// 0.125 is "12.5%". Only none is "0%" and only all is "100%".
QString percent(double share);
/// "1 key", "2,000 keys".
QString countOf(qint64 number, std::string_view noun);
/// The two largest units: "42 s", "3 min 5 s", "2 d 4 h".
QString timeSpan(qint64 seconds);
/// "just now", "5 min ago", "in 3 d".
QString relativeTime(const QDateTime& time, const QDateTime& now);
/// In local time, with the date unless it is today.
QString moment(const QDateTime& time);
/// With a capital letter and a full stop.
QString sentence(QString words);

} // namespace penstock::ui
