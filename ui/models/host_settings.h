#pragma once

#include <QVariantMap>

#include <penstock/engine_options.h>

/// The hosted engine's options as texts, for a form and for the settings file. Each is named as on the command line,
/// which is also the field of the engine's faults.
namespace penstock::ui {

/// Kept apart from "--redis", so that it can be masked and left out of the file.
inline constexpr const char* redisPasswordSetting = "redis-password";

QVariantMap hostSettingsOf(const EngineOptions& options);
/// A setting that is absent takes its default.
EngineOptions withHostSettings(EngineOptions options, const QVariantMap& settings);

/// Keeps all but the Redis password.
void rememberSettings(const EngineOptions& options);
/// Fills in what was last remembered, unless `options` has an address, upstream, folder or policy of its own.
EngineOptions withRememberedSettings(const EngineOptions& options);

} // namespace penstock::ui
