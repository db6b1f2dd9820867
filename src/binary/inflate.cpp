#include "binary/inflate.h"

#include <zlib.h>

#include <algorithm>
#include <map>

namespace cuwhy::binary {
namespace {

constexpr uint64_t kFirstStep = 4U << 10U;  // most members are only asked for their first bytes
constexpr uint64_t kLargestStep = 512U << 10U;
constexpr uint64_t kLookBack = 128U << 10U;
constexpr uint64_t kInputBlock = 128U << 10U;
constexpr uint64_t kLeastCheckpointGap = 4U << 20U;
constexpr uint64_t kMostCheckpoints = 128;
constexpr uint64_t kMostPasses = 64;

Bytef* as_zlib_bytes(std::string& text, size_t offset = 0) {
    return reinterpret_cast<Bytef*>(&text[offset]);  // NOLINT(*-reinterpret-cast): zlib's bytes are unsigned
}

/// zlib's state points back at its stream, so it is copied by zlib and never moved.
struct InflateStream {
    InflateStream() {
        if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
    }
    InflateStream(InflateStream& other, uint64_t input_offset) : next_input(input_offset) {
        if (inflateCopy(&stream, &other.stream) != Z_OK) throw std::bad_alloc();
        stream.avail_in = 0;
    }
    InflateStream(const InflateStream&) = delete;
    InflateStream& operator=(const InflateStream&) = delete;
    ~InflateStream() { inflateEnd(&stream); }

    std::unique_ptr<InflateStream> copy() {
        return std::make_unique<InflateStream>(*this, next_input - stream.avail_in);
    }

    z_stream stream{};
    uint64_t next_input = 0;
};

/// Inflates forwards into a window, and leaves checkpoints on the way, from which a backward read starts again.
class InflateSource : public ByteSource {
public:
    InflateSource(ByteSource& source, Extent packed, uint64_t size, uint32_t crc)
        : packed_(source, packed),
          size_(size),
          expected_crc_(crc),
          checkpoint_gap_(std::max(kLeastCheckpointGap, size / kMostCheckpoints)) {}

    [[nodiscard]] uint64_t size() const override { return size_; }
    [[nodiscard]] bool is_sequential() const override { return true; }

protected:
    void fill(uint64_t offset, std::span<char> out) override {
        jump_towards(offset);
        while (!out.empty()) {
            while (offset >= window_end()) advance();
            const size_t copied = window_.copy(out.data(), out.size(), offset - window_offset_);
            out = out.subspan(copied);
            offset += copied;
        }
    }

private:
    [[nodiscard]] uint64_t window_end() const { return window_offset_ + window_.size(); }

    void jump_towards(uint64_t offset) {
        const auto past = checkpoints_.upper_bound(offset);
        const uint64_t nearest = past == checkpoints_.begin() ? 0 : std::prev(past)->first;
        if (offset >= window_offset_ && nearest <= window_end()) return;
        decoder_ = nearest == 0 ? std::make_unique<InflateStream>() : checkpoints_.at(nearest)->copy();
        window_.clear();
        window_offset_ = nearest;
    }

    void advance() {
        const uint64_t start = window_end();
        const uint64_t last_checkpoint = checkpoints_.empty() ? 0 : checkpoints_.rbegin()->first;
        if (start >= last_checkpoint + checkpoint_gap_) checkpoints_[start] = decoder_->copy();

        const size_t kept = std::min<size_t>(window_.size(), kLookBack);
        window_.erase(0, window_.size() - kept);
        window_offset_ = start - kept;
        // The step depends on the position alone, so every pass cuts the stream at the same places.
        const uint64_t step = std::min(std::clamp(start, kFirstStep, kLargestStep), size_ - start);
        decoded_ += step;
        if (decoded_ / kMostPasses > size_) throw Damaged(msg("the file would have to be unpacked more than 64 times"));
        window_.resize(kept + step);
        decode(as_zlib_bytes(window_, kept), step);

        if (start != checked_) return;
        crc_ = crc32(crc_, as_zlib_bytes(window_, kept), static_cast<uInt>(step));
        checked_ += step;
        if (checked_ == size_ && crc_ != expected_crc_) throw Damaged(msg("the file's checksum is wrong"));
    }

    void decode(Bytef* out, uint64_t count) {
        z_stream& stream = decoder_->stream;
        stream.next_out = out;
        stream.avail_out = static_cast<uInt>(count);
        while (stream.avail_out > 0) {
            if (stream.avail_in == 0) {
                input_ = packed_.read_up_to({decoder_->next_input, std::min(count, kInputBlock)});
                decoder_->next_input += input_.size();
                stream.next_in = as_zlib_bytes(input_);
                stream.avail_in = static_cast<uInt>(input_.size());
            }
            const int status = ::inflate(&stream, Z_NO_FLUSH);
            if (status != Z_OK && (status != Z_STREAM_END || stream.avail_out > 0)) throw_cut_short();
        }
    }

    SliceSource packed_;
    uint64_t size_;
    uLong expected_crc_;
    uint64_t checkpoint_gap_;
    std::unique_ptr<InflateStream> decoder_ = std::make_unique<InflateStream>();
    std::map<uint64_t, std::unique_ptr<InflateStream>> checkpoints_;
    std::string input_;
    std::string window_;
    uint64_t window_offset_ = 0;
    uint64_t decoded_ = 0;
    uint64_t checked_ = 0;
    uLong crc_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> inflate(ByteSource& source, Extent packed, uint64_t size, uint32_t crc) {
    return std::make_unique<InflateSource>(source, packed, size, crc);
}

}  // namespace cuwhy::binary
