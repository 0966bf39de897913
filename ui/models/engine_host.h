#pragma once

#include "ui/models/job.h"
#include "ui/models/session.h"

#include <penstock/engine.h>

namespace penstock::ui {

/// Runs an engine in this process, or finds one on this machine, and attaches the session to it.
/// Beyond starting and stopping it, the console knows the engine only through that session.
class EngineHost : public QObject {
    Q_OBJECT
public:
    struct Failure {
        std::optional<StartError::Cause> cause; ///< Absent for a bad option.
        std::vector<Fault> faults;
    };

    explicit EngineHost(Session& session);

    /// Stops the engine that it hosts, if any, and starts another.
    void host(const EngineOptions& options);
    /// The same, but if that fails, the engine that ran is started again, so that a typo does not leave the gate shut.
    /// `done` then gets what was wrong with `options`; nothing if they are in use.
    void rehost(const EngineOptions& options, std::function<void(const std::vector<Fault>&)> done);
    /// Tries again, and has the system pick in place of each port that turns out to be taken.
    void hostOnFreePorts();
    /// These two stop the hosted engine too. They throw InvalidInput for a bad endpoint, and then change nothing.
    void attach(const AdminEndpoint& endpoint);
    void attach(const RunningEngine& engine);
    /// Emits settled() once its usage is saved.
    void stop();
    void reloadPolicyFile();

    bool hosting() const { return engine_ != nullptr; }
    /// Null unless it is hosting.
    const RunningEngine* hosted() const { return engine_ ? &engine_->access() : nullptr; }
    /// The last that it was asked to host with.
    const EngineOptions& options() const { return options_; }
    void setOptions(const EngineOptions& options) { options_ = options; }
    const std::optional<Failure>& failure() const { return failure_; }
    /// The other process's engine that has the folder of options(), if there is one.
    std::optional<RunningEngine> occupant() const;

signals:
    /// A start or a stop is over.
    void settled();

private:
    void replaceEngine(std::optional<EngineOptions> options);

    Session& session_;
    EngineOptions options_;
    std::optional<Failure> failure_;
    std::shared_ptr<Engine> engine_;
    Job job_;
};

} // namespace penstock::ui
