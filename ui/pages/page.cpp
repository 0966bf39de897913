#include "ui/pages/page.h"

#include "ui/models/transfers.h"
#include "ui/widgets/dialogs.h"
#include "ui/widgets/job_strip.h"

#include <QEvent>
#include <QSettings>
#include <QSplitter>

namespace penstock::ui {
namespace {

class ShownWatcher : public QObject {
public:
    ShownWatcher(QWidget* widget, std::function<void(bool)> follow) : QObject(widget), follow_(std::move(follow)) {
        widget->installEventFilter(this);
    }

private:
    bool eventFilter(QObject*, QEvent* event) override {
        if (event->type() == QEvent::Show || event->type() == QEvent::Hide)
            follow_(event->type() == QEvent::Show);
        return false;
    }

    std::function<void(bool)> follow_;
};

} // namespace

Page::Page(Workspace& workspace, const QString& title) : workspace_(workspace), title_(title), banner_(new Banner) {
    setObjectName(title);
    connect(&job_, &Job::failed, this, [this](const QString& problem) { banner_->tell(Tone::Bad, problem); });
}

void Page::arrange(std::initializer_list<Part> controls, Part body) {
    QBoxLayout* header = row({label(title_, TextStyle::Title), {row(controls), 1}}, 20);
    header->addStrut(32);
    body.stretch = 1;
    setLayout(column({header, banner_, jobStrip(job_), body}));
    layout()->setContentsMargins(20, 12, 20, 16);
}

void Page::feedWhileShown(Feed& feed, QWidget* widget) {
    onShownChanged(widget, [feed = QPointer(&feed)](bool shown) {
        if (feed)
            feed->setActive(shown);
    });
    connect(&feed, &Feed::problemChanged, this, [this](const QString& problem) {
        if (problem.isEmpty())
            banner_->clear();
        else
            banner_->tell(Tone::Bad, problem);
    });
}

void Page::change(const AdminRequest& request, const QString& success) {
    session().change(request, this, [this, success](const AdminReply& reply) {
        banner_->tell(reply.ok() ? Tone::Good : Tone::Bad, reply.ok() ? success : problemOf(reply));
    });
}

void Page::saveAnswer(const QString& title, const QString& fileName, const AdminRequest& request) {
    chooseSavePath(this, title, fileName, [this, request](const QString& path) {
        job_.start("Saving", download(session().endpoint(), request, path, tellSaved(path)));
    });
}

void Page::saveBytes(const QString& title, const QString& fileName, std::function<std::string()> bytes,
                     std::function<void()> saved) {
    chooseSavePath(
        this, title, fileName, [this, bytes = std::move(bytes), saved = std::move(saved)](const QString& path) {
            job_.start("Saving", [bytes, path, saved, tell = tellSaved(path)](const Progress&) -> Job::Finish {
                saveFile(path, bytes());
                return [saved, tell] {
                    saved();
                    tell();
                };
            });
        });
}

Job::Finish Page::tellSaved(const QString& path) {
    return [this, path] { banner_->tell(Tone::Good, "Saved " + path); };
}

void onShownChanged(QWidget* widget, std::function<void(bool)> follow) {
    new ShownWatcher(widget, std::move(follow));
}

QSplitter* splitter(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second, int growing,
                    int size) {
    auto* made = new QSplitter(orientation);
    const QString setting = "splitters/" + name;
    made->addWidget(first);
    made->addWidget(second);
    made->setChildrenCollapsible(false);
    made->setHandleWidth(12);
    made->setStretchFactor(growing, 1);
    made->setSizes(growing == 0 ? QList{1, size} : QList{size, 1});
    made->restoreState(QSettings().value(setting).toByteArray());
    QObject::connect(made, &QSplitter::splitterMoved, made, [=] { QSettings().setValue(setting, made->saveState()); });
    return made;
}

} // namespace penstock::ui
