#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// For the files whose names end in _win32.cpp. Everywhere else, text is UTF-8.
namespace cuwhy::win32 {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);
/// Absolute, and in the form that has no limit on its length where it needs that.
std::wstring file_name(std::string_view path);
/// The system's words for GetLastError().
std::string last_error();
std::string own_path();

struct Closer {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, Closer>;
/// Null for both of the values that mean failure.
inline Handle own(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

/// Others may still write, rename or delete it.
Handle open_to_read(std::string_view path, DWORD flags = 0);
bool write_all(HANDLE file, std::string_view data);

struct Pipe {
    Handle reader;
    Handle writer;

    static Pipe open();
    /// Waits a moment for output. False once no more can come.
    bool read_some(std::string& data) const;
};

struct Streams {
    HANDLE input = nullptr;
    HANDLE output = nullptr;
    HANDLE error = nullptr;
};

/// Starts a program, given by its path; in `job`, if there is one. Null on failure.
Handle start_process(const std::vector<std::string>& command, Streams streams, HANDLE job = nullptr);

}  // namespace cuwhy::win32
