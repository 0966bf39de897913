#include "ui/models/job.h"

#include "ui/models/format.h"

#include <QEventLoop>
#include <QSaveFile>
#include <QTimer>

namespace penstock::ui {

Job::~Job() {
    cancel();
    if (thread_)
        thread_->wait();
}

void Job::start(const QString& title, Work work) {
    if (running())
        return;
    cancelled_ = false;
    progress_ = 0;
    auto finish = std::make_shared<Finish>();
    thread_.reset(QThread::create([this, finish, work = std::move(work)] { *finish = run(work); }));
    connect(thread_.get(), &QThread::finished, this, [this, finish] {
        thread_->wait();
        thread_.release()->deleteLater();
        emit ended();
        if (*finish)
            (*finish)();
    });
    thread_->start();
    emit started(title);
}

Job::Finish Job::run(const Work& work) {
    try {
        return work([this](double done) {
            progress_ = done;
            return !cancelled_;
        });
    } catch (const Cancelled&) {
        return {};
    } catch (const std::exception& error) {
        return [this, problem = qs(error.what())] { emit failed(problem); };
    }
}

AdminReply await(AdminClient& client, const AdminRequest& request, const Progress& progress) {
    QEventLoop loop;
    std::optional<AdminReply> answer;
    AdminCall call = client.send(request, &loop, [&](const AdminReply& reply) {
        answer = reply;
        loop.quit();
    });
    QTimer watch;
    QObject::connect(&watch, &QTimer::timeout, &loop, [&] {
        if (progress && !progress(0))
            loop.quit();
    });
    watch.start(50);
    loop.exec();
    if (!answer) {
        call.cancel();
        throw Cancelled();
    }
    if (!answer->ok())
        throw AdminError(std::move(*answer));
    return std::move(*answer);
}

void saveFile(const QString& path, std::string_view bytes, Readers readers) {
    QSaveFile file(path);
    const auto size = static_cast<qint64>(bytes.size());
    const bool saved =
        file.open(QIODevice::WriteOnly) &&
        (readers == Readers::Anyone || file.setPermissions(QSaveFile::ReadOwner | QSaveFile::WriteOwner)) &&
        file.write(bytes.data(), size) == size && file.commit();
    if (!saved)
        throw std::runtime_error(QString("Could not save %1: %2.").arg(path, file.errorString()).toStdString());
}

} // namespace penstock::ui
