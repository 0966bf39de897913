#pragma once

#include "ui/models/table_model.h"

#include <QStyledItemDelegate>

namespace penstock::ui {

/// Paints a TableModel's cells: text on one or two lines, badges, meters and small charts.
class CellDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    bool helpEvent(QHelpEvent* event, QAbstractItemView* view, const QStyleOptionViewItem& option,
                   const QModelIndex& index) override;
};

/// A thin bar, `share` of it filled.
void paintMeter(QPainter& painter, const QRectF& bar, double share, Tone tone);

} // namespace penstock::ui
