#pragma once

#include "app/command.h"

#include <chrono>
#include <exception>

/// A command's results go to stdout and all else to stderr. No control character of a user's reaches a terminal.
namespace penstock {

/// Whoever read stdout has left, as `head` does. There is nothing to report.
class ReaderGone : public std::exception {};

/// Writes to stdout, as it is unless that is a terminal. Throws if it cannot.
void print(std::string_view text);
/// Writes a line, or several, to stderr.
void tell(std::string_view text);

/// As readFile(), but "-" is stdin.
std::string readInput(const std::string& path, std::size_t maxBytes);
/// The one line of that input. Secrets come this way, since anyone can read a command line.
std::string readSecretFile(const std::string& path);

Option yesOption();
/// On a terminal, and without --yes, asks; throws unless the answer is yes.
void confirm(const Arguments& arguments, std::string_view question);
bool willAsk(const Arguments& arguments);

/// Shown on stderr if that is a terminal and the work proves long, and wiped when this is destroyed.
class ProgressBar {
public:
    explicit ProgressBar(std::string label);
    ProgressBar(const ProgressBar&) = delete;
    ~ProgressBar();

    /// `done` is from 0 to 1. Call it as often as you like.
    void show(double done);
    /// For work whose end is not known.
    void pulse();

private:
    static constexpr int width = 30;

    void draw(int from, int to, std::string_view figure);

    std::string label_;
    bool onTerminal_;
    bool drawn_ = false;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point nextDraw_ = started_ + std::chrono::milliseconds(300);
};

} // namespace penstock
