#include "app/commands.h"
#include "app/management.h"
#include "app/secrets_file.h"
#include "core/policy/key_csv.h"
#include "core/policy/text.h"

#include <fmt/format.h>

namespace penstock {
namespace {

namespace json = boost::json;

json::value sendImport(ManagedEngine& engine, const Arguments& arguments, std::string text) {
    auto request = queryOf("/v1/keys/import", arguments, {"--dates"});
    request.method = "POST";
    request.body = std::move(text);
    request.contentType = "text/csv";
    if (arguments.has("--dry-run"))
        request.query.emplace_back("dry_run", "true");

    try {
        return engine.callPatiently(std::move(request), "Importing").json;
    } catch (const AdminError& error) {
        if (error.reply().faults.empty())
            throw;
        throw InvalidInput(error.reply().faults, arguments.text("FILE"));
    }
}

/// If the secrets cannot be saved after all, their keys are taken back, so that the next import makes them anew.
void saveOrWithdraw(const json::array& secrets, SecretsFile& file, AdminClient& api) {
    try {
        file.save(secrets);
    } catch (const std::runtime_error& error) {
        tell(fmt::format("{}\nTaking back {} with a new secret.", error.what(), counted(std::ssize(secrets), "key")));
        for (const auto& key : secrets)
            api.call({.method = "DELETE", .path = "/v1/keys/" + textAt(key, "id")});
        throw std::runtime_error("the rows with no secret are not imported; import the file again to add them");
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
    ManagedEngine engine(arguments);
    std::optional<SecretsFile> secretsFile;
    if (!dryRun)
        secretsFile.emplace(arguments.text("--secrets-file"), file, text);
    auto outcome = sendImport(engine, arguments, std::move(text));

    auto& fields = outcome.as_object();
    fields["secrets_file"] = nullptr;
    if (const auto& secrets = fields.at("secrets").as_array(); secretsFile && !secrets.empty()) {
        saveOrWithdraw(secrets, *secretsFile, engine.api());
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
