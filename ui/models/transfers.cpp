#include "ui/models/transfers.h"

#include "ui/models/format.h"
#include "ui/models/session.h"

#include <QDir>
#include <QScopeGuard>

namespace penstock::ui {
namespace {

constexpr std::chrono::minutes downloadPatience(10);

} // namespace

Job::Work download(AdminEndpoint endpoint, AdminRequest request, QString path, Job::Finish done) {
    request.patience = downloadPatience;
    return [=](const Progress& progress) {
        AdminClient client(endpoint);
        saveFile(path, await(client, request, progress).body);
        return done;
    };
}

Job::Work backUp(AdminEndpoint endpoint, QString folder, Job::Finish done) {
    return [=](const Progress& progress) {
        if (!QDir().mkdir(folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner))
            throw std::runtime_error("Could not make the new folder " + folder.toStdString() + '.');
        auto removeHalfBackup = qScopeGuard([&] { QDir(folder).removeRecursively(); });
        AdminClient client(endpoint);
        const AdminReply index = await(client, {.path = "/v1/backup"}, progress);
        for (const Json& file : Json(index.json)["files"].items()) {
            const AdminRequest request{.path = pathOf("/v1/backup", file.text()), .patience = downloadPatience};
            saveFile(QDir(folder).filePath(QFileInfo(file.text()).fileName()), await(client, request, progress).body,
                     Readers::OwnerOnly);
        }
        removeHalfBackup.dismiss();
        return done;
    };
}

Job::Work sendEach(AdminEndpoint endpoint, QList<NamedRequest> requests, std::function<void(BatchOutcome)> done) {
    return [=](const Progress& progress) {
        AdminClient client(endpoint);
        BatchOutcome outcome;
        for (int index = 0; index < requests.size() && progress(index / static_cast<double>(requests.size()));
             ++index) {
            try {
                await(client, requests[index].request);
                ++outcome.changed;
            } catch (const AdminError& error) {
                outcome.problems << requests[index].name + ": " + qs(error.what());
                if (error.reply().status == 0)
                    break;
            }
        }
        return [=] { done(outcome); };
    };
}

} // namespace penstock::ui
