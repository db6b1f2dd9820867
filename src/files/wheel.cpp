#include "files/wheel.h"

#include <future>
#include <map>
#include <mutex>

#include "binary/zip.h"

namespace cuwhy::files {
namespace {

/// Inflating takes all the time, and most of a wheel is a few libraries. So those are inflated side by side.
constexpr uint64_t kLargeMember = 32U << 20U;
constexpr size_t kMostThreads = 4;

class LockedSource : public ByteSource {
public:
    explicit LockedSource(ByteSource& source) : source_(&source) {}
    [[nodiscard]] uint64_t size() const override { return source_->size(); }

protected:
    void fill(uint64_t offset, std::span<char> out) override {
        const std::scoped_lock lock(mutex_);
        source_->read_into(offset, out);
    }

private:
    ByteSource* source_;
    std::mutex mutex_;
};

/// Absent for a member that is no binary.
MemberCode read_member(ByteSource& wheel, const binary::ZipMember& member, binary::Depth depth) {
    try {
        const auto content = binary::open_zip_member(wheel, member);
        const auto format = binary::format_of(*content);
        if (format == binary::Format::other || format == binary::Format::zip) return MemberCode::absent();
        return {binary::read_gpu_code(*content, depth), ""};
    } catch (const Damaged& damage) {
        return MemberCode::unknown(damage.message());
    }
}

}  // namespace

bool is_source_code(std::string_view name) {
    constexpr std::array kEndings{".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh"};
    return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

void read_wheel(ByteSource& file, binary::Depth depth,
                const std::function<void(const std::string& name, const MemberCode& code)>& take) {
    LockedSource wheel(file);
    auto members = binary::zip_members(wheel);
    std::erase_if(members, [](const auto& member) { return member.size == 0 || is_source_code(member.name); });

    std::map<size_t, std::future<MemberCode>> started;
    for (size_t index = 0, ahead = 0; index < members.size(); ++index) {
        for (; ahead < members.size() && started.size() < kMostThreads; ++ahead) {
            if (members[ahead].size >= kLargeMember)
                started[ahead] = std::async([&, ahead] { return read_member(wheel, members[ahead], depth); });
        }
        auto own = started.extract(index);
        const auto code = own ? own.mapped().get() : read_member(wheel, members[index], depth);
        if (!code.is_absent()) take(members[index].name, code);
    }
}

}  // namespace cuwhy::files
