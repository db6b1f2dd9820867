#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/bytes.h"
#include "model/fact.h"

namespace cuwhy {

enum class FileKind : uint8_t { file, program, folder, other };

/// The one seam to a machine. Every answer tells "it is not there" from "it could not be read".
class Host {
public:
    Host() = default;
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    virtual ~Host() = default;

    /// The machine that this process runs on. Only there may anything be loaded or run.
    [[nodiscard]] virtual bool is_live() const = 0;
    /// Follows links.
    [[nodiscard]] virtual Fact<FileKind> kind(const std::string& path) const = 0;
    [[nodiscard]] virtual std::optional<std::string> link_target(const std::string& path) const = 0;
    /// Sorted.
    [[nodiscard]] virtual Fact<std::vector<std::string>> list(const std::string& folder) const = 0;
    /// A small file, whole.
    [[nodiscard]] virtual Fact<std::string> read(const std::string& path) const = 0;
    [[nodiscard]] virtual Fact<std::shared_ptr<ByteSource>> open(const std::string& path) const = 0;
    [[nodiscard]] virtual std::optional<std::string> variable(const std::string& name) const = 0;
    [[nodiscard]] virtual std::string working_folder() const = 0;

    // Only the live machine has a user, and a kernel to ask.
    struct Access {
        bool may_read_and_write = false;
        /// The group that may do both, if one may.
        std::optional<unsigned> group;
    };
    [[nodiscard]] virtual std::optional<Access> access(const std::string& /*path*/) const { return std::nullopt; }
    [[nodiscard]] virtual std::optional<std::string> kernel_log() const { return std::nullopt; }

    /// Keys are written as `HKLM\Software\Python`.
    [[nodiscard]] virtual std::vector<std::string> registry_keys(const std::string& /*key*/) const { return {}; }
    [[nodiscard]] virtual std::string registry_text(const std::string& /*key*/, const std::string& /*name*/) const {
        return "";
    }

    [[nodiscard]] bool is_windows() const;
    /// Empty when it is not known.
    [[nodiscard]] std::string home() const;
    /// `C:\Program Files`
    [[nodiscard]] std::string program_files() const;
    /// The entries of a variable such as PATH, empty ones included.
    [[nodiscard]] std::vector<std::string> folders_in(const std::string& name) const;
    [[nodiscard]] bool exists(const std::string& path) const { return static_cast<bool>(kind(path)); }
    [[nodiscard]] bool is_folder(const std::string& path) const { return kind(path).is(FileKind::folder); }
    [[nodiscard]] std::string absolute(std::string_view path) const;
    /// With every link followed, as far as the path exists. Nothing for a loop of links.
    [[nodiscard]] std::optional<std::string> real_path(const std::string& path) const;
    /// A text file in whatever encoding it was saved; empty when it cannot be read.
    [[nodiscard]] std::string text_of(const std::string& path) const;
    /// The start of a file of any size; empty when it cannot be read.
    [[nodiscard]] std::string start_of(const std::string& path, size_t size) const;
    /// The paths of the entries whose names start with `prefix`.
    [[nodiscard]] std::vector<std::string> entries(const std::string& folder, std::string_view prefix = "") const;
    /// Every program of this name on PATH, in order. A path is looked for where it leads.
    [[nodiscard]] std::vector<std::string> programs(std::string_view name) const;
};

std::unique_ptr<Host> live_host();

/// The system that is mounted or unpacked at `root`. Links never lead out of it, and it has no variables.
/// A Windows tree is its drive C:. `python` is a path in it, or empty, which helps to tell a part of one.
std::unique_ptr<Host> tree_host(const Host& outer, const std::string& root, const std::string& python = "");

/// The same for a folder that must be taken as it is written, as /proc/N/root must.
std::unique_ptr<Host> linux_tree_host(const Host& outer, const std::string& root);

using VariableReader = std::function<std::optional<std::string>(const std::string&)>;

/// The machine as another program has it: with its own files, variables and working folder.
std::unique_ptr<Host> program_host(const Host& machine, const Host& files, VariableReader variables,
                                   std::string working_folder);

/// The largest file that `read` takes, and the reason for one that is larger.
constexpr size_t kLargestText = 32U << 20U;
Message too_large_for_text(std::string_view path);

/// Reads a binary, and turns damage into an unknown fact.
template <class Reader>
auto read_binary(const Host& host, const std::string& path, Reader reader)
    -> decltype(reader(std::declval<ByteSource&>())) {
    using Result = decltype(reader(std::declval<ByteSource&>()));
    const auto source = host.open(path);
    if (!source) return Result::lacking_like(source);
    try {
        return reader(**source);
    } catch (const Damaged& damage) {
        return Result::unknown(trouble_with(path, damage.message()));
    }
}

}  // namespace cuwhy
