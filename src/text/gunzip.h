#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

struct z_stream_s;

namespace cuwhy::text {

/// Unpacks gzip as it comes, in constant memory. It throws Damaged for a file that is not whole, or too large.
class Gunzip {
public:
    static constexpr std::string_view kMagic = "\x1F\x8B";

    explicit Gunzip(std::function<void(std::string_view)> take);
    Gunzip(const Gunzip&) = delete;
    Gunzip& operator=(const Gunzip&) = delete;
    ~Gunzip();

    void feed(std::string_view bytes);
    void finish() const;

private:
    std::function<void(std::string_view)> take_;
    std::unique_ptr<z_stream_s> stream_;
    uint64_t unpacked_ = 0;
    bool is_whole_ = false;
};

}  // namespace cuwhy::text
