#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/unicode.h"
#include "base/win32.h"
#include "host/host.h"
// It needs windows.h first.
#include <winioctl.h>

namespace cuwhy {
namespace {

using win32::narrow;
using win32::wide;

template <class T>
Fact<T> failure(const std::string& path) {
    const DWORD error = GetLastError();
    // PATH often names a drive that is not there, or has an entry that is no path at all.
    constexpr std::array<DWORD, 8> kNotThere{ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND, ERROR_DIRECTORY,
                                             ERROR_INVALID_NAME,   ERROR_BAD_PATHNAME,   ERROR_INVALID_DRIVE,
                                             ERROR_NOT_READY,      ERROR_BAD_NETPATH};
    if (includes(kNotThere, error)) return Fact<T>::absent();
    return Fact<T>::unknown(
        trouble_with(path, error == ERROR_ACCESS_DENIED ? msg("permission denied") : verbatim(win32::last_error())));
}

class File : public ByteSource {
public:
    File(win32::Handle handle, uint64_t size) : handle_(std::move(handle)), size_(size) {}

    [[nodiscard]] uint64_t size() const override { return size_; }

protected:
    void fill(uint64_t offset, std::span<char> out) override {
        while (!out.empty()) {
            OVERLAPPED place{};
            place.Offset = static_cast<DWORD>(offset);
            place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
            DWORD count = 0;
            const auto wanted = static_cast<DWORD>(std::min(out.size(), kLargestText));
            if (ReadFile(handle_.get(), out.data(), wanted, &count, &place) == 0 && GetLastError() != ERROR_HANDLE_EOF)
                throw Damaged(verbatim(win32::last_error()));
            if (count == 0) throw_cut_short();
            out = out.subspan(count);
            offset += count;
        }
    }

private:
    win32::Handle handle_;
    uint64_t size_;
};

/// Where a symbolic link, a junction or one of the Store's aliases leads, from its reparse data. Throws Damaged.
std::optional<std::string> reparse_target(const Bytes& data) {
    constexpr uint32_t kStoreAlias = 0x8000001B;
    const auto text_at = [&](uint64_t at, uint64_t size) {
        return to_utf8(data.text(at, size), Encoding::utf16_little);
    };
    const uint32_t tag = data.u32(0);
    if (tag == kStoreAlias) {
        // The package, the application, then the program.
        const auto names = text_at(12, data.size() - 12);
        const auto parts = split(names, '\0');
        return parts.size() > 2 ? std::optional<std::string>(parts[2]) : std::nullopt;
    }
    if (tag != IO_REPARSE_TAG_SYMLINK && tag != IO_REPARSE_TAG_MOUNT_POINT) return std::nullopt;
    const auto target = text_at((tag == IO_REPARSE_TAG_SYMLINK ? 20U : 16U) + data.u16(8), data.u16(10));
    if (target.starts_with(R"(\??\Volume)")) return std::nullopt;
    return replace_all(replace_all(target, R"(\??\UNC\)", R"(\\)"), R"(\??\)", "");
}

struct KeyCloser {
    void operator()(HKEY key) const { RegCloseKey(key); }
};

std::unique_ptr<HKEY__, KeyCloser> open_key(const std::string& key) {
    HKEY opened = nullptr;
    RegOpenKeyExW(key.starts_with("HKCU") ? HKEY_CURRENT_USER : HKEY_LOCAL_MACHINE, wide(after(key, "\\")).c_str(), 0,
                  KEY_READ, &opened);
    return std::unique_ptr<HKEY__, KeyCloser>(opened);
}

class LiveHost : public Host {
public:
    [[nodiscard]] bool is_live() const override { return true; }

    [[nodiscard]] Fact<FileKind> kind(const std::string& path) const override {
        const DWORD attributes = GetFileAttributesW(win32::file_name(path).c_str());
        if (attributes == INVALID_FILE_ATTRIBUTES) return failure<FileKind>(path);
        if ((attributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return {FileKind::folder, ""};
        const auto ending = lower(path.substr(std::min(path.rfind('.'), path.size())));
        return {includes(std::array{".exe", ".com", ".bat", ".cmd"}, ending) ? FileKind::program : FileKind::file, ""};
    }

    [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
        const DWORD attributes = GetFileAttributesW(win32::file_name(path).c_str());
        if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0)
            return std::nullopt;
        const auto link = win32::open_to_read(path, FILE_FLAG_OPEN_REPARSE_POINT | FILE_FLAG_BACKUP_SEMANTICS);
        std::string data(MAXIMUM_REPARSE_DATA_BUFFER_SIZE, '\0');
        DWORD size = 0;
        if (DeviceIoControl(link.get(), FSCTL_GET_REPARSE_POINT, nullptr, 0, data.data(),
                            MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, nullptr) == 0)
            return std::nullopt;
        try {
            return reparse_target(Bytes(data).slice(0, size));
        } catch (const Damaged&) {
            return std::nullopt;
        }
    }

    [[nodiscard]] Fact<std::vector<std::string>> list(const std::string& folder) const override {
        if (folder.empty()) return Fact<std::vector<std::string>>::absent();
        auto pattern = win32::file_name(folder);
        pattern += pattern.ends_with(L'\\') ? L"*" : L"\\*";
        WIN32_FIND_DATAW entry{};
        HANDLE search = FindFirstFileExW(pattern.c_str(), FindExInfoBasic, &entry, FindExSearchNameMatch, nullptr, 0);
        if (search == INVALID_HANDLE_VALUE) return failure<std::vector<std::string>>(folder);
        std::vector<std::string> names;
        for (bool more = true; more; more = FindNextFileW(search, &entry) != 0) {
            auto name = narrow(&entry.cFileName[0]);
            if (name != "." && name != "..") names.push_back(std::move(name));
        }
        FindClose(search);
        std::ranges::sort(names);
        return {std::move(names), folder};
    }

    [[nodiscard]] Fact<std::string> read(const std::string& path) const override {
        return read_binary(*this, path, [&](ByteSource& file) {
            return file.size() > kLargestText ? Fact<std::string>::unknown(too_large_for_text(path))
                                              : Fact(file.read({0, file.size()}), path);
        });
    }

    [[nodiscard]] Fact<std::shared_ptr<ByteSource>> open(const std::string& path) const override {
        using Result = Fact<std::shared_ptr<ByteSource>>;
        const auto not_ordinary = [&] {
            return Result::unknown(trouble_with(path, msg("it is not an ordinary file")));
        };
        // Opening a device or a pipe could block, or do something.
        if (win32::file_name(path).starts_with(LR"(\\.\)") || is_folder(path)) return not_ordinary();
        auto handle = win32::open_to_read(path);
        if (!handle) return failure<std::shared_ptr<ByteSource>>(path);
        LARGE_INTEGER size{};
        if (GetFileSizeEx(handle.get(), &size) == 0) return not_ordinary();
        return {std::make_shared<File>(std::move(handle), static_cast<uint64_t>(size.QuadPart)), path};
    }

    [[nodiscard]] std::optional<std::string> variable(const std::string& name) const override {
        std::wstring value(GetEnvironmentVariableW(wide(name).c_str(), nullptr, 0), L'\0');
        if (value.empty()) return std::nullopt;
        value.resize(GetEnvironmentVariableW(wide(name).c_str(), value.data(), static_cast<DWORD>(value.size())));
        return narrow(value);
    }

    [[nodiscard]] std::string working_folder() const override { return working_folder_; }

    [[nodiscard]] std::vector<std::string> registry_keys(const std::string& key) const override {
        const auto opened = open_key(key);
        std::vector<std::string> names;
        std::array<wchar_t, 256> name{};
        while (opened &&
               RegEnumKeyW(opened.get(), static_cast<DWORD>(names.size()), name.data(), name.size()) == ERROR_SUCCESS)
            names.push_back(narrow(name.data()));
        return names;
    }

    [[nodiscard]] std::string registry_text(const std::string& key, const std::string& name) const override {
        const auto opened = open_key(key);
        std::array<wchar_t, 2048> text{};
        DWORD size = sizeof text;
        const bool found = opened && RegGetValueW(opened.get(), nullptr, wide(name).c_str(), RRF_RT_REG_SZ, nullptr,
                                                  text.data(), &size) == ERROR_SUCCESS;
        return found ? narrow(text.data()) : "";
    }

private:
    std::string working_folder_ = narrow(win32::file_name("."));
};

}  // namespace

std::unique_ptr<Host> live_host() { return std::make_unique<LiveHost>(); }

}  // namespace cuwhy
