#include "ui/widgets/tab_order.h"

#include <QAbstractScrollArea>
#include <QLayout>

namespace penstock::ui {
namespace {

void collectStops(QWidget& widget, QList<QWidget*>& stops);

void collectStops(const QLayout& layout, QList<QWidget*>& stops) {
    for (int index = 0; index < layout.count(); ++index) {
        if (QLayoutItem* item = layout.itemAt(index); item->widget())
            collectStops(*item->widget(), stops);
        else if (item->layout())
            collectStops(*item->layout(), stops);
    }
}

void collectStops(QWidget& widget, QList<QWidget*>& stops) {
    if (widget.isHidden() || widget.isWindow())
        return;
    if (widget.focusPolicy() & Qt::TabFocus && !widget.focusProxy())
        stops.append(&widget);
    if (const auto* area = qobject_cast<QAbstractScrollArea*>(&widget))
        return collectStops(*area->viewport(), stops);
    if (widget.layout())
        return collectStops(*widget.layout(), stops);
    for (QWidget* child : widget.findChildren<QWidget*>(Qt::FindDirectChildrenOnly))
        collectStops(*child, stops);
}

} // namespace

void orderTabsByLayout(QWidget& window) {
    QList<QWidget*> stops;
    collectStops(*window.layout(), stops);
    for (int index = 1; index < stops.size(); ++index)
        QWidget::setTabOrder(stops[index - 1], stops[index]);
}

} // namespace penstock::ui
