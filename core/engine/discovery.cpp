#include "core/engine/data_folder.h"

#include <QFile>
#include <QStandardPaths>

#include <penstock/discovery.h>

#include <map>

namespace penstock {

std::filesystem::path defaultDataFolder(bool demo) {
    const QFile dataHome(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation));
    return dataHome.filesystemFileName() / (demo ? "penstock-demo" : "penstock");
}

std::optional<RunningEngine> findRunningEngine(const std::filesystem::path& dataDir) {
    return DataFolder::publishedIn(dataDir);
}

std::vector<RunningEngine> runningEngines() {
    std::map<std::filesystem::path, RunningEngine> byFolder;
    std::error_code ignored;
    for (const auto& link : std::filesystem::directory_iterator(DataFolder::listing(), ignored)) {
        if (auto engine = findRunningEngine(link.path()))
            byFolder.emplace(engine->dataDir, *engine);
        else if (link.is_symlink(ignored))
            std::filesystem::remove(link.path(), ignored); // Left by an engine that was killed.
    }
    std::vector<RunningEngine> engines;
    for (auto& entry : byFolder)
        engines.push_back(std::move(entry.second));
    return engines;
}

} // namespace penstock
