#include "app/commands.h"
#include "app/management.h"
#include "app/private_file.h"
#include "core/policy/csv.h"
#include "core/policy/key_csv.h"
#include "core/policy/text.h"

#include <fmt/format.h>

namespace penstock {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

/// Made before the import, so that no secret comes to exist with nowhere to go.
std::unique_ptr<PrivateFile> openSecretsFile(const Arguments& arguments) {
    if (arguments.has("--secrets-file"))
        return std::make_unique<PrivateFile>(arguments.text("--secrets-file"));

    const fs::path source = arguments.text("FILE");
    std::error_code unknown;
    const bool ordinary = fs::is_regular_file(source, unknown) && !source.string().starts_with("/dev/");
    const auto stem = ordinary ? source.stem().string() : "keys";
    for (const auto& folder :
         {ordinary ? source.parent_path() : fs::path(), fs::path(), fs::temp_directory_path(unknown)}) {
        auto path = folder / (stem + "-secrets.csv");
        for (int number = 2; fs::exists(fs::symlink_status(path, unknown)); ++number)
            path = folder / fmt::format("{}-secrets-{}.csv", stem, number);
        try {
            return std::make_unique<PrivateFile>(path);
        } catch (const std::runtime_error&) {
            continue; // A read-only folder need not stop an import, which may make no secret at all.
        }
    }
    throw std::runtime_error("there is nowhere to save new secrets; name a file with --secrets-file");
}

void saveSecrets(const json::array& secrets, PrivateFile& file) {
    std::string text;
    appendCsvRow(text, {"line", "id", "name", "secret"});
    for (const auto& item : secrets)
        appendCsvRow(text, {textAt(item, "line"), textAt(item, "id"), textAt(item, "name"), textAt(item, "secret")});
    file.write(text);
    try {
        file.keep();
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("{}\nThe keys were imported, but the {} made for them are lost. "
                                             "`penstock keys rotate` gives a key another.",
                                             error.what(), counted(std::ssize(secrets), "secret")));
    }
}

json::value sendImport(const Arguments& arguments, std::string text) {
    auto request = queryOf("/v1/keys/import", arguments, {"--dates"});
    request.method = "POST";
    request.body = std::move(text);
    request.contentType = "text/csv";
    if (arguments.has("--dry-run"))
        request.query.emplace_back("dry_run", "true");

    ManagedEngine engine(arguments);
    try {
        return engine.callPatiently(std::move(request), "Importing").json;
    } catch (const AdminError& error) {
        if (error.reply().faults.empty())
            throw;
        throw InvalidInput(error.reply().faults, arguments.text("FILE"));
    }
}

std::string importSummary(const json::value& outcome, bool dryRun) {
    auto text =
        fmt::format("{} {} and {}.", dryRun ? "Would create" : "Created", counted(numberAt(outcome, "created"), "key"),
                    counted(numberAt(outcome, "accounts_created"), "account"));
    if (const auto unchanged = numberAt(outcome, "unchanged"); unchanged > 0)
        text += fmt::format(" {} already here.", counted(unchanged, "key") + (unchanged == 1 ? " is" : " are"));
    if (const auto file = textAt(outcome, "secrets_file"); !file.empty())
        text += fmt::format("\nThe new secrets are in {}, and nowhere else. Hand them out, then delete it.",
                            printable(file));
    return text;
}

ExitStatus importKeys(const Arguments& arguments) {
    const auto file = arguments.text("FILE");
    const bool dryRun = arguments.has("--dry-run");
    auto text = readFile(file == "-" ? "/dev/stdin" : file, maxKeyCsvBytes);
    const auto secretsFile = dryRun ? nullptr : openSecretsFile(arguments);
    auto outcome = sendImport(arguments, std::move(text));

    auto& fields = outcome.as_object();
    fields["secrets_file"] = nullptr;
    if (const auto& secrets = fields.at("secrets").as_array(); secretsFile && !secrets.empty()) {
        saveSecrets(secrets, *secretsFile);
        fields["secrets_file"] = secretsFile->path().string();
    }
    fields.erase("secrets");

    for (const auto& column : fields.at("ignored_columns").as_array())
        tell(fmt::format("warning: the column {} is ignored", inQuotes(column.as_string())));
    for (const auto& row : fields.at("rows").as_array())
        if (const auto message = textAt(row, "message"); !message.empty())
            tell("warning: " + Fault{"", message, static_cast<int>(numberAt(row, "line"))}.text(file));
    if (const auto faults = faultsIn(fields.at("faults")); !faults.empty()) {
        if (formatOf(arguments) == Format::Json)
            printJson(outcome);
        throw InvalidInput(faults, file);
    }
    return printResult(arguments, outcome, importSummary(outcome, dryRun));
}

ExitStatus exportKeys(const Arguments& arguments) {
    ManagedEngine engine(arguments);
    if (formatOf(arguments) == Format::Json)
        printList(engine.api(), {{.path = "/v1/keys"}}, arguments);
    else
        print(engine.callPatiently({.path = "/v1/keys/export"}, "Exporting").body);
    return ExitStatus::Done;
}

} // namespace

std::vector<Command> keyFileCommands() {
    return {
        {"keys import",
         "Add keys from a CSV file: all its rows, or none",
         managementOptions({
             {.name = "FILE",
              .help = "CSV (- for stdin) with the columns name, tier and optionally account, secret, expires_at, note",
              .required = true},
             {"--dry-run", "", "Check the file, and change nothing"},
             {.name = "--dates",
              .help = "How to read a date such as 01/02/2030",
              .choices = {"day-first", "month-first"}},
             {"--secrets-file", "FILE", "Where to save the secrets made for rows with none (default: beside FILE)"},
         }),
         {"penstock keys import customers.csv --dry-run", "penstock keys import customers.csv --dates day-first"},
         importKeys},
        {"keys export",
         "Print every key as CSV, with no secrets",
         joined({{formatOption({"csv", "json"})}, connectionOptions()}),
         {"penstock keys export > keys.csv"},
         exportKeys},
    };
}

} // namespace penstock
