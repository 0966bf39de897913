#pragma once

#include "core/client/admin_client.h"
#include "core/traffic/progress.h"

#include <QThread>

#include <atomic>

namespace penstock::ui {

/// Long work, off the UI thread, one piece at a time.
class Job : public QObject {
    Q_OBJECT
public:
    /// What is left to do on the UI thread.
    using Finish = std::function<void()>;
    using Work = std::function<Finish(const Progress&)>;

    /// Cancels the work, and waits for it.
    ~Job() override;

    /// Does nothing while other work runs. `title` says what it is doing: "Replaying the log".
    void start(const QString& title, Work work);
    /// Work that completes all the same is finished as usual.
    void cancel() { cancelled_ = true; }
    bool running() const { return thread_ != nullptr; }
    /// From 0 to 1.
    double progress() const { return progress_; }

signals:
    void started(const QString& title);
    void ended();
    /// After ended(), with what the work threw.
    void failed(const QString& problem);

private:
    Finish run(const Work& work);

    std::unique_ptr<QThread> thread_;
    std::atomic<bool> cancelled_ = false;
    std::atomic<double> progress_ = 0;
};

/// For a Job's work: waits for the answer, and throws AdminError unless it is ok(), or Cancelled.
AdminReply await(AdminClient& client, const AdminRequest& request, const Progress& progress = {});

/// Replaces the file whole or not at all. Throws std::runtime_error, naming it, if it cannot.
enum class Readers { Anyone, OwnerOnly };
void saveFile(const QString& path, std::string_view bytes, Readers readers = Readers::Anyone);

} // namespace penstock::ui
