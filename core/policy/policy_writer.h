#pragma once

#include "core/policy/policy.h"

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

/// The forms that policy_reader.h reads back unchanged. Inside tiers, limits and routes, defaults are left out.
namespace penstock {

boost::json::object toJson(const Policy& policy);
boost::json::object toJson(const Tier& tier);
boost::json::array toJson(const std::vector<Limit>& limits);
std::string toToml(const Policy& policy);

} // namespace penstock
