#pragma once

#include "ui/widgets/controls.h"

#include <QStackedWidget>

namespace penstock::ui {

/// A stack of panes, and the Segmented that chooses among them. The caller places both.
struct Tabs {
    struct Pane {
        QString title;
        QWidget* widget;
    };

    Tabs(const QString& name, const QList<Pane>& panes) : stack(new QStackedWidget) {
        QStringList titles;
        for (const Pane& pane : panes) {
            titles << pane.title;
            stack->addWidget(pane.widget);
        }
        chooser = new Segmented(name, titles);
        QObject::connect(chooser, &Segmented::chosen, stack, &QStackedWidget::setCurrentIndex);
    }

    QStackedWidget* stack;
    Segmented* chooser;
};

} // namespace penstock::ui
