#include "ui/shell/sidebar.h"

#include "ui/widgets/notices.h"
#include "ui/widgets/theme.h"

#include <QButtonGroup>

namespace penstock::ui {
namespace {

struct PageEntry {
    const char* title;
    const char* glyph;
};
constexpr PageEntry pageEntries[] = {{"Live", "live"}, {"Keys", "key"},    {"Policy", "policy"},
                                     {"Lab", "lab"},   {"Usage", "usage"}, {"Activity", "activity"}};

QPushButton* sidebarButton(const QString& title, const QString& glyphName) {
    QPushButton* made = button(title, ButtonStyle::Normal, glyphName);
    made->setText("  " + title);
    made->setProperty("look", "page");
    made->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    return made;
}

} // namespace

Sidebar::Sidebar(Workspace& workspace) : pages_(new QButtonGroup(this)) {
    setProperty("look", "sidebar");
    setAccessibleName("Pages");
    setFixedWidth(168);
    QBoxLayout* entries = column({}, 2);
    for (int page = 0; page < std::ssize(pageEntries); ++page) {
        QPushButton* entry = sidebarButton(pageEntries[page].title, pageEntries[page].glyph);
        entry->setCheckable(true);
        pages_->addButton(entry, page);
        entries->addWidget(entry);
    }
    QPushButton* engine = onClick(sidebarButton("Engine", "engine"), [this] { emit engineWanted(); });
    QLayout* brand =
        padded(row({picture(applicationIcon(), 26), label("Penstock", TextStyle::Heading), Stretch()}), 4, 0);
    setLayout(padded(column({brand, entries, Stretch(), engine}, 22), 10, 10));

    connect(pages_, &QButtonGroup::idClicked, this,
            [&workspace](int page) { emit workspace.pageWanted(PageId(page)); });
    connect(&workspace.policy, &Draft::changed, this, [this, &workspace] {
        pages_->button(static_cast<int>(PageId::Policy))
            ->setText(workspace.policy.edited() ? "  Policy · draft" : "  Policy");
    });
}

void Sidebar::setCurrent(PageId page) {
    pages_->button(static_cast<int>(page))->setChecked(true);
}

QString Sidebar::titleOf(PageId page) {
    return pageEntries[static_cast<int>(page)].title;
}

} // namespace penstock::ui
