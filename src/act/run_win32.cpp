#include <atomic>

#include "act/run.h"
#include "base/child.h"
#include "base/win32.h"
#include "host/host.h"

namespace cuwhy::act {
namespace {

/// What cmd answers for a command that it does not know.
constexpr int kNotFound = 9009;

// The handler can reach nothing else.
std::atomic<bool> was_interrupted = false;

/// The command gets the same Ctrl-C from the console, and decides for itself.
BOOL WINAPI on_interrupt(DWORD /*kind*/) {
    was_interrupted = true;
    return TRUE;
}

win32::Handle start_with(const std::vector<std::string>& command, const Variables& variables, win32::Streams streams,
                         std::string& why_not) {
    const auto host = live_host();
    std::map<std::wstring, std::optional<std::string>> before;
    for (const auto& [name, value] : variables) {
        before[win32::wide(name)] = host->variable(name);
        SetEnvironmentVariableW(win32::wide(name).c_str(), win32::wide(value).c_str());
    }
    // CreateProcess would look beside cuwhy.exe first, where another environment's python.exe can be.
    auto words = command;
    const auto found = host->programs(command.front());
    win32::Handle process;
    SetLastError(ERROR_FILE_NOT_FOUND);
    if (!found.empty()) {
        words.front() = found.front();
        process = win32::start_process(words, streams);
    }
    if (!process) why_not = win32::last_error();
    for (const auto& [name, value] : before)
        SetEnvironmentVariableW(name.c_str(), value ? win32::wide(*value).c_str() : nullptr);
    return process;
}

/// One file or one pipe. A program would notice a pipe in the place of the console.
bool is_one_place(HANDLE output, HANDLE error) {
    if (GetFileType(output) == FILE_TYPE_CHAR) return false;
    BY_HANDLE_FILE_INFORMATION one{};
    BY_HANDLE_FILE_INFORMATION other{};
    const bool are_files = GetFileType(output) == FILE_TYPE_DISK && GetFileInformationByHandle(output, &one) != 0 &&
                           GetFileInformationByHandle(error, &other) != 0;
    return output == error || (are_files && one.dwVolumeSerialNumber == other.dwVolumeSerialNumber &&
                               one.nFileIndexHigh == other.nFileIndexHigh && one.nFileIndexLow == other.nFileIndexLow);
}

}  // namespace

Ending run(const std::vector<std::string>& command, const Variables& variables, const Streams& streams) {
    auto pipe = win32::Pipe::open();
    HANDLE error = GetStdHandle(STD_ERROR_HANDLE);
    const bool takes_output = streams.output == Output::only_watched;
    const Watch& watch = takes_output ? streams.on_output : streams.on_error;
    win32::Streams theirs{GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                          watch && !takes_output ? pipe.writer.get() : error};
    if (streams.output == Output::to_error || is_one_place(theirs.output, error)) theirs.output = theirs.error;
    if (takes_output) theirs.output = pipe.writer.get();
    Ending ending{.status = kNotFound};
    const auto process = start_with(command, variables, theirs, ending.not_started);
    if (!process) return ending;
    pipe.writer.reset();
    SetConsoleCtrlHandler(on_interrupt, TRUE);

    // A process that the command has left behind may hold the pipe open, and must not hold cuwhy up.
    auto deadline = Clock::time_point::max();
    for (std::string data; Clock::now() < deadline && pipe.read_some(data); data.clear()) {
        if (!takes_output) win32::write_all(error, data);
        if (watch && !data.empty()) watch(data);
        if (deadline == Clock::time_point::max() && WaitForSingleObject(process.get(), 0) == WAIT_OBJECT_0)
            deadline = Clock::now() + std::chrono::milliseconds(500);
    }
    WaitForSingleObject(process.get(), INFINITE);
    SetConsoleCtrlHandler(on_interrupt, FALSE);
    DWORD status = 0;
    GetExitCodeProcess(process.get(), &status);
    return {.status = static_cast<int>(status), .interrupted = was_interrupted};
}

int pass_on(const Ending& ending) { return ending.status; }

}  // namespace cuwhy::act
