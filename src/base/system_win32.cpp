#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/win32.h"

namespace cuwhy::win32 {
namespace {

/// As the C runtime splits a command line: backslashes count only before a quote.
std::string quoted_argument(const std::string& word, std::string_view special) {
    if (!word.empty() && word.find_first_of(special) == std::string::npos) return word;
    std::string text = "\"";
    size_t backslashes = 0;
    for (const char c : word) {
        if (c == '"') text.append(backslashes + 1, '\\');
        backslashes = c == '\\' ? backslashes + 1 : 0;
        text += c;
    }
    return text.append(backslashes, '\\') + "\"";
}

/// Empty when it cannot be said safely: cmd reads a batch file's arguments, and no quotes protect some characters.
std::string command_line(const std::vector<std::string>& command) {
    const auto program = lower(command.front());
    const bool is_batch = program.ends_with(".bat") || program.ends_with(".cmd");
    std::vector<std::string> words;
    for (const auto& word : command) {
        if (is_batch && word.find_first_of("\"%\r\n") != std::string::npos) return "";
        words.push_back(quoted_argument(word, is_batch ? " \t&|<>^(),;=!" : " \t\n\""));
    }
    if (!is_batch) return join(words, " ");
    std::array<wchar_t, MAX_PATH> system{};
    GetSystemDirectoryW(system.data(), system.size());
    return "\"" + narrow(system.data()) + R"(\cmd.exe" /d /v:off /s /c ")" + join(words, " ") + "\"";
}

Handle inheritable(HANDLE handle) {
    HANDLE copy = nullptr;
    DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return own(copy);
}

}  // namespace

std::wstring wide(std::string_view text) {
    std::wstring result(text.size(), L'\0');
    const int size = static_cast<int>(text.size());
    result.resize(static_cast<size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, result.data(), size)));
    return result;
}

std::string narrow(std::wstring_view text) {
    std::string result(text.size() * 3, '\0');
    result.resize(
        static_cast<size_t>(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), result.data(),
                                                static_cast<int>(result.size()), nullptr, nullptr)));
    return result;
}

std::wstring file_name(std::string_view path) {
    constexpr size_t kLongestPlainPath = 247;
    const auto name = wide(path);
    std::wstring full(GetFullPathNameW(name.c_str(), 0, nullptr, nullptr), L'\0');
    full.resize(GetFullPathNameW(name.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr));
    if (full.size() <= kLongestPlainPath || full.starts_with(LR"(\\?\)")) return full;
    return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::string last_error() {
    const DWORD code = GetLastError();
    std::array<wchar_t, 512> text{};
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK, nullptr,
                   code, 0, text.data(), text.size(), nullptr);
    return std::string(trim(narrow(text.data()), " .\r\n")) + " (WinError " + std::to_string(code) + ")";
}

std::string own_path() {
    constexpr DWORD kLongestPath = 32768;
    std::wstring path(kLongestPath, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
    return narrow(path);
}

Handle open_to_read(std::string_view path, DWORD flags) {
    return own(CreateFileW(file_name(path).c_str(), GENERIC_READ,
                           FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING, flags,
                           nullptr));
}

bool write_all(HANDLE file, std::string_view data) {
    for (DWORD written = 0; !data.empty(); data.remove_prefix(written)) {
        if (WriteFile(file, data.data(), static_cast<DWORD>(std::min<size_t>(data.size(), 1U << 20U)), &written,
                      nullptr) == 0)
            return false;
    }
    return true;
}

Pipe Pipe::open() {
    HANDLE reader = nullptr;
    HANDLE writer = nullptr;
    if (CreatePipe(&reader, &writer, nullptr, 1U << 16U) == 0) return {};
    return {own(reader), own(writer)};
}

bool Pipe::read_some(std::string& data) const {
    // A read of such a pipe has no time limit, so it is made only when there is something to read.
    DWORD waiting = 0;
    if (PeekNamedPipe(reader.get(), nullptr, 0, nullptr, &waiting, nullptr) == 0) return false;
    if (waiting == 0) {
        Sleep(1);
        return true;
    }
    std::string block(waiting, '\0');
    if (ReadFile(reader.get(), block.data(), waiting, &waiting, nullptr) == 0) return false;
    data.append(block, 0, waiting);
    return true;
}

Handle start_process(const std::vector<std::string>& command, Streams streams, HANDLE job) {
    auto line = wide(command_line(command));
    if (line.empty()) {
        SetLastError(ERROR_BAD_ARGUMENTS);
        return nullptr;
    }
    std::array copies{inheritable(streams.input), inheritable(streams.output), inheritable(streams.error)};
    STARTUPINFOW startup{.cb = sizeof(STARTUPINFOW),
                         .dwFlags = STARTF_USESTDHANDLES,
                         .hStdInput = copies[0].get(),
                         .hStdOutput = copies[1].get(),
                         .hStdError = copies[2].get()};
    PROCESS_INFORMATION started{};
    if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr, nullptr, &startup,
                       &started) == 0) {
        const DWORD error = GetLastError();
        copies = {};
        SetLastError(error);
        return nullptr;
    }
    if (job != nullptr) AssignProcessToJobObject(job, started.hProcess);
    ResumeThread(own(started.hThread).get());
    return own(started.hProcess);
}

}  // namespace cuwhy::win32
