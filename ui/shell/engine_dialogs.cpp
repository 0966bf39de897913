#include "ui/shell/engine_dialogs.h"

#include "ui/models/format.h"
#include "ui/widgets/dialogs.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QSettings>

namespace penstock::ui {
namespace {

/// Each setting is named as its option is, which is also the field of the engine's faults.
QVariantMap hostSettingsOf(const EngineOptions& options) {
    return {{"--listen", qs(options.listen)},
            {"--admin", qs(options.admin)},
            {"--upstream", qs(options.upstream)},
            {"--forward-auth", qs(options.forwardAuth)},
            {"--data-dir", qs(options.dataDir.string())},
            {"--policy", qs(options.policyFile.string())}};
}

EngineOptions withHostSettings(EngineOptions options, const QVariantMap& settings) {
    const auto setting = [&](const char* name) { return settings.value(name).toString().toStdString(); };
    options.listen = setting("--listen");
    options.admin = setting("--admin");
    options.upstream = setting("--upstream");
    options.forwardAuth = setting("--forward-auth");
    options.dataDir = setting("--data-dir");
    options.policyFile = setting("--policy");
    return options;
}

void addHostFields(Form& form) {
    form.addText("--listen", "The gate's address", "127.0.0.1:8080");
    form.addText("--admin", "The admin API's address", "127.0.0.1:8081");
    form.newLine();
    form.addChoice("--forward-auth", "What the gate does",
                   {{"Passes requests on", nullptr},
                    {"Answers nginx", "nginx"},
                    {"Answers Caddy", "caddy"},
                    {"Answers Traefik", "traefik"}});
    form.addText("--upstream", "To this API", "The built-in sample API");
    form.showOnlyIf("--upstream", [](Json typed) { return !typed["--forward-auth"]; });
    form.newLine();
    form.addText("--data-dir", "Data folder", "The usual one");
    form.addText("--policy", "A file that owns the policy", "None");
}

void addFact(QFormLayout& facts, const QString& name, const QString& value) {
    facts.addRow(label(name, TextStyle::Muted), paragraph(value));
}

} // namespace

void showEngineDetails(QWidget* parent, Session& session, EngineHost& host) {
    const EngineStatus& status = session.status();
    auto* dialog = new Dialog(parent, host.hosting() ? "The engine in this window" : "Engine", 560);
    if (session.online()) {
        auto* facts = new QFormLayout;
        facts->setHorizontalSpacing(24);
        facts->setVerticalSpacing(8);
        addFact(*facts, "Gate", status.gate);
        addFact(*facts, "Behind it", status.backend());
        addFact(*facts, "Admin API", qs(session.endpoint().url));
        addFact(*facts, "Data folder", status.dataDir);
        addFact(*facts, "Version", status.version + ", started " + relativeTime(status.startedAt, status.now));
        addFact(*facts, "Shared store",
                status.cluster ? status.cluster->store + ", " + status.cluster->storeState : "None");
        for (const NodeStatus& node : status.cluster ? status.cluster->nodes : QList<NodeStatus>())
            addFact(*facts, node.self ? "This node" : "Node", node.name + ", " + node.gate + ", " + node.state);
        dialog->add(facts);
    } else {
        dialog->add(paragraph("No engine is connected.", TextStyle::Muted));
    }
    const auto leadTo = [=, &host](void (*ask)(QWidget*, EngineHost&)) {
        return [=, &host] {
            dialog->accept();
            ask(parent, host);
        };
    };
    dialog->addButton("Attach to another…", ButtonStyle::Normal, leadTo(askToAttach));
    dialog->addButton(host.hosting() ? "Address and upstream…" : "Host one here…", ButtonStyle::Normal,
                      leadTo(askToHost));
    dialog->addCancel("Close");
    dialog->open();
}

void askToHost(QWidget* parent, EngineHost& host) {
    auto* dialog = new Dialog(parent, "Host an engine in this window", 560);
    auto* form = new Form;
    addHostFields(*form);
    JsonObject value;
    const QVariantMap current = hostSettingsOf(host.options());
    for (auto setting = current.begin(); setting != current.end(); ++setting)
        if (!setting->toString().isEmpty())
            value[setting.key().toStdString()] = jsonText(setting->toString());
    form->setValue(value);
    if (host.hosting())
        dialog->add(paragraph("The gate stops for a moment. Keys, the policy and usage are kept.", TextStyle::Muted));
    dialog->add(form);
    dialog->addCancel();
    dialog->addButton(host.hosting() ? "Restart" : "Start", ButtonStyle::Primary, [form, &host] {
        QVariantMap settings = hostSettingsOf({});
        const boost::json::value typed = form->value();
        for (const auto& [name, text] : Json(typed).members())
            settings[name] = text.text();
        host.host(withHostSettings(host.options(), settings));
    });
    QObject::connect(&host, &EngineHost::settled, dialog, [dialog, form, &host] {
        if (host.failure()) {
            const Faults homeless = form->showFaults(host.failure()->faults);
            return homeless.empty() ? dialog->banner().clear()
                                    : dialog->banner().state(Tone::Bad, faultLines(homeless));
        }
        QSettings().setValue(host.options().demo ? "host/demo" : "host/usual", hostSettingsOf(host.options()));
        dialog->accept();
    });
    dialog->open();
}

void askToAttach(QWidget* parent, EngineHost& host) {
    auto* dialog = new FormDialog(parent, "Attach to an engine",
                                  host.hosting() ? "The engine in this window then stops." : "", "Attach", 560);
    for (const RunningEngine& engine : runningEngines()) {
        if (host.hosted() && host.hosted()->adminUrl == engine.adminUrl)
            continue;
        auto* found = new Banner;
        dialog->form().addWidget(found);
        found->state(Tone::Accent, "Running here: " + qs(engine.dataDir.string()),
                     {{"Attach to it", [dialog, engine, &host] {
                           host.attach(engine);
                           dialog->accept();
                       }}});
    }
    Form& form = dialog->form();
    form.addText("url", "Its admin API", "https://limits.example.com:8081");
    form.newLine();
    form.addText("token", "Admin token", "From admin-token in its data folder")->setEchoMode(QLineEdit::Password);
    form.addText("ca_file", "Certificates to trust", "The system's");
    form.setValue({{"url", jsonText(QSettings().value("attach/url").toString())}});
    dialog->onSubmit([&host](const boost::json::value& value) {
        const auto typed = [&](const char* field) { return Json(value)[field].text().toStdString(); };
        host.attach(AdminEndpoint{typed("url"), typed("token"), typed("ca_file")});
        QSettings().setValue("attach/url", qs(typed("url")));
    });
    dialog->open();
}

EngineOptions withRememberedSettings(EngineOptions options) {
    const QVariantMap remembered = QSettings().value(options.demo ? "host/demo" : "host/usual").toMap();
    const bool chosen = hostSettingsOf(options) != hostSettingsOf({});
    return chosen || remembered.isEmpty() ? options : withHostSettings(options, remembered);
}

} // namespace penstock::ui
