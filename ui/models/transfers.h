#pragma once

#include "ui/models/job.h"

/// A Job's work that talks to the engine. Each calls `done` on the UI thread.
namespace penstock::ui {

/// Saves the answer's body.
Job::Work download(AdminEndpoint endpoint, AdminRequest request, QString path, Job::Finish done);

/// Makes `folder`, which must be new, a data folder with a copy of the engine's.
Job::Work backUp(AdminEndpoint endpoint, QString folder, Job::Finish done);

struct NamedRequest {
    QString name; ///< Of the record that it changes.
    AdminRequest request;
};

struct BatchOutcome {
    qint64 changed = 0;
    QStringList problems; ///< Each starts with a record's name.
};

/// Sends each in turn, past any that is refused. Cancelling keeps what was done, and reports it.
Job::Work sendEach(AdminEndpoint endpoint, QList<NamedRequest> requests, std::function<void(BatchOutcome)> done);

} // namespace penstock::ui
