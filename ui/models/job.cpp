#include "ui/models/job.h"

#include "ui/models/format.h"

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

} // namespace penstock::ui
