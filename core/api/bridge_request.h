#pragma once

#include <string>

namespace penstock {

class Exchange;

/// The request line and fields that QHttpServer is given, up to Content-Length and the empty line. They are written
/// anew, so that Qt can read no other path, field or body than the gate did.
std::string bridgeHead(Exchange& exchange);

} // namespace penstock
