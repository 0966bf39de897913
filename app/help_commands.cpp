#include "app/commands.h"
#include "app/terminal.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace penstock {
namespace {

/// The words that may follow a command or a group; for "", the program itself.
std::vector<std::string> wordsAfter(const Program& program, const std::string& name) {
    const auto prefix = name.empty() ? name : name + ' ';
    std::vector<std::string> words;
    for (const auto& command : program.commands) {
        if (command.name.starts_with(prefix) && command.name.find(' ', prefix.size()) == std::string::npos)
            words.push_back(command.name.substr(prefix.size()));
        if (command.name == name)
            for (const auto& option : command.options)
                if (!option.isPositional())
                    words.push_back(option.name);
    }
    words.emplace_back("--help");
    return words;
}

std::string bashCompletion(const Program& program) {
    std::string cases;
    // Members come before their group, whose pattern would match them too.
    for (auto command = program.commands.rbegin(); command != program.commands.rend(); ++command) {
        for (const auto& option : command->options)
            if (!option.choices.empty())
                cases += fmt::format("    '{} '*'{} ') words='{}' ;;\n", command->name, option.name,
                                     fmt::join(option.choices, " "));
        // A word with no dash after a command is a name or a file, which the shell completes.
        cases +=
            fmt::format("    '{} '*) {}words='{}' ;;\n", command->name, command->run ? "[[ $word == -* ]] && " : "",
                        fmt::join(wordsAfter(program, command->name), " "));
    }
    return fmt::format(R"(_{0}() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
{1}    ' ') words='{2} --version' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _{0} {0}
)",
                       program.name, cases, fmt::join(wordsAfter(program, ""), " "));
}

std::string roff(const std::string& text) {
    return "\\&" +
           absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}});
}

std::string manualSection(const Program& program, const Command& command) {
    auto usage = program.name + ' ' + command.name;
    std::string options;
    for (const auto& option : command.options) {
        if (option.isPositional())
            usage +=
                fmt::format(fmt::runtime(option.required ? " {}{}" : " [{}{}]"), option.name, option.many ? "..." : "");
        const auto value = option.choices.empty() ? option.value : fmt::format("{}", fmt::join(option.choices, "|"));
        options +=
            fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.name), roff(value), roff(option.description()));
    }
    auto section = fmt::format(".SS {}\n{}.\n{}", roff(usage), roff(command.summary), options);
    for (const auto& example : command.examples)
        section += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(example));
    return section;
}

std::string manualPage(const Program& program) {
    std::string commands;
    for (const auto& command : program.commands)
        if (command.run)
            commands += manualSection(program, command);
    return fmt::format(R"(.TH PENSTOCK 1
.SH NAME
{0} \- {1}
.SH SYNOPSIS
.B {0}
.I COMMAND
.RI [ OPTION ...]
.SH COMMANDS
{2}.SH ENVIRONMENT
Each option of \fBserve\fR, and each that chooses an engine, is also a variable: \fB\-\-data\-dir\fR is
\fBPENSTOCK_DATA_DIR\fR. \fBPENSTOCK_ADMIN_TOKEN\fR is the admin API's token.
.SH EXIT STATUS
0 done; 1 failed; 2 bad usage or bad input; 3 a scenario's expectation was missed.
.SH SEE ALSO
.BR penstock\-console (1),
.I /usr/share/doc/penstock/README.md
)",
                       program.name, program.summary, commands);
}

} // namespace

std::vector<Command> helpCommands(const Program& program) {
    const auto printing = [&program](std::string (*text)(const Program&)) {
        return [&program, text](const Arguments&) {
            print(text(program));
            return ExitStatus::Done;
        };
    };
    return {
        {"completion",
         "Print a completion script for bash",
         {},
         {"source <(penstock completion)"},
         printing(bashCompletion)},
        {"manual", "Print the manual page", {}, {"penstock manual | man -l -"}, printing(manualPage)},
    };
}

} // namespace penstock
