#include "ui/widgets/layout.h"

#include <QEvent>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>

namespace penstock::ui {
namespace {

QBoxLayout* lineUp(QBoxLayout* box, std::initializer_list<Part> parts, int spacing) {
    box->setContentsMargins({});
    box->setSpacing(spacing);
    for (const Part& part : parts) {
        if (const auto* widget = std::get_if<QWidget*>(&part.item))
            box->addWidget(*widget, part.stretch);
        else if (const auto* layout = std::get_if<QLayout*>(&part.item))
            box->addLayout(*layout, part.stretch);
        else
            box->addStretch(part.stretch);
    }
    return box;
}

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

QBoxLayout* row(std::initializer_list<Part> parts, int spacing) {
    return lineUp(new QHBoxLayout, parts, spacing);
}

QBoxLayout* column(std::initializer_list<Part> parts, int spacing) {
    return lineUp(new QVBoxLayout, parts, spacing);
}

QLayout* padded(QLayout* layout, int horizontal, int vertical) {
    layout->setContentsMargins(horizontal, vertical, horizontal, vertical);
    return layout;
}

QWidget* boxed(QLayout* layout) {
    auto* box = new QWidget;
    box->setLayout(layout);
    return box;
}

QScrollArea* scrolling(QLayout* layout) {
    auto* area = new QScrollArea;
    area->setWidget(boxed(layout));
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::NoFocus);
    area->widget()->setAutoFillBackground(false);
    return area;
}

QFrame* card(QLayout* layout) {
    auto* frame = new QFrame;
    frame->setProperty("look", "card");
    frame->setLayout(layout);
    return frame;
}

QFrame* titledCard(std::initializer_list<Part> header, QWidget* body) {
    QBoxLayout* top = row(header);
    top->addStrut(30);
    QBoxLayout* parts = column({padded(top, 14, 8), {body, 1}}, 0);
    parts->setContentsMargins(0, 0, 0, 6); // Keeps a square body off the round corners.
    return card(parts);
}

QFrame* divider() {
    auto* line = new QFrame;
    line->setProperty("look", "divider");
    line->setFixedHeight(1);
    return line;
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
