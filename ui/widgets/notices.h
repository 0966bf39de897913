#pragma once

#include "ui/widgets/controls.h"

namespace penstock::ui {

QPushButton* picture(const QIcon& icon, int size);

struct Remedy {
    QString text;
    std::function<void()> act;
};

/// A message in the flow of the page, with buttons for what to do about it. Hidden while it has nothing to say.
class Banner : public QFrame {
public:
    Banner();

    /// Stays until clear().
    void state(Tone tone, const QString& text, const QList<Remedy>& remedies = {});
    /// The user can close it, and good news leaves by itself.
    void tell(Tone tone, const QString& text, const QList<Remedy>& remedies = {});
    void clear();

private:
    QPushButton* symbol_;
    QLabel* text_;
    QBoxLayout* remedies_;
    QPushButton* close_;
    QTimer* leave_;
};

/// Fills a place that has nothing to show, and says how to change that.
class EmptyState : public QWidget {
public:
    explicit EmptyState(const QString& glyphName);

    void setText(const QString& title, const QString& advice);
    void addButton(QPushButton* button);

private:
    QLabel* title_;
    QLabel* advice_;
    QBoxLayout* buttons_;
};

} // namespace penstock::ui
