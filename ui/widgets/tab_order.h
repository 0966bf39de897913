#pragma once

class QWidget;

namespace penstock::ui {

/// Makes Tab follow the layouts as they are now. Qt's own order is that in which widgets got their parents, which
/// puts a row added to a form after the buttons below it.
void orderTabsByLayout(QWidget& window);

} // namespace penstock::ui
