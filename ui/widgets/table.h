#pragma once

#include "ui/models/table_model.h"
#include "ui/widgets/notices.h"

#include <QTableView>

namespace penstock::ui {

/// Shows a TableModel. It sorts, lets the user choose columns, and remembers both under its name.
class Table : public QTableView {
    Q_OBJECT
public:
    Table(const QString& name, TableModel& model, const QString& emptyGlyph);

    /// Shown while there are no rows.
    EmptyState& emptyState() { return *empty_; }
    QStringList selectedIds() const;
    /// Empty unless exactly one row is selected.
    QString selectedId() const;
    void select(const QString& id);

signals:
    void selectedIdsChanged();

private:
    void followRows();
    void restoreColumns();
    void offerColumns(const QPoint& at);
    void saveColumns() const;
    void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;
    void rowsAboutToBeRemoved(const QModelIndex& parent, int first, int last) override;

    TableModel& model_;
    EmptyState* empty_;
    QLabel* partial_;
};

} // namespace penstock::ui
