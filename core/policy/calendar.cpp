#include "core/policy/calendar.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <algorithm>

namespace penstock {
namespace {

absl::CivilDay billingDayIn(absl::CivilMonth month, int billingDay) {
    return std::min(absl::CivilDay(month) + (billingDay - 1), absl::CivilDay(month + 1) - 1);
}

absl::CivilDay nextPeriodStart(CalendarPeriod period, int billingDay, absl::CivilDay day) {
    if (period == CalendarPeriod::Day)
        return day + 1;
    if (period == CalendarPeriod::Week)
        return absl::NextWeekday(day, absl::Weekday::monday);
    const absl::CivilMonth month(day);
    return billingDayIn(billingDayIn(month, billingDay) > day ? month : month + 1, billingDay);
}

} // namespace

bool isTimeZone(const std::string& name) {
    // Abseil would also open a file's path, or take "localtime" for whatever zone each node happens to be in.
    const auto isNameCharacter = [](unsigned char c) {
        return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
    };
    absl::TimeZone zone;
    return !name.empty() && name.size() <= 64 && absl::ascii_isupper(static_cast<unsigned char>(name.front())) &&
           std::all_of(name.begin(), name.end(), isNameCharacter) && absl::LoadTimeZone(name, &zone);
}

WallTime periodEnd(CalendarPeriod period, const std::string& zoneName, int billingDay, WallTime time) {
    absl::TimeZone zone;
    absl::LoadTimeZone(zoneName, &zone);
    const auto moment = absl::FromUnixMicros(time.time_since_epoch().count());
    // Where daylight saving repeats the hour around midnight, the next day's start can already lie behind us.
    for (auto day = absl::ToCivilDay(moment, zone);;) {
        day = nextPeriodStart(period, billingDay, day);
        if (const auto start = absl::FromCivil(day, zone); start > moment)
            return WallTime(Duration(absl::ToUnixMicros(start)));
    }
}

} // namespace penstock
