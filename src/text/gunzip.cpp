#include "text/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <string>

#include "base/bytes.h"

namespace cuwhy::text {
namespace {

constexpr int kWithGzipHeader = 16;
constexpr size_t kUnpackedPiece = 256U << 10U;
/// A few megabytes can unpack to gigabytes.
constexpr uint64_t kMostUnpacked = 1U << 30U;

[[noreturn]] void refuse_damaged_gzip() { throw Damaged(msg("this gzip file is damaged, or cut short")); }

}  // namespace

Gunzip::Gunzip(std::function<void(std::string_view)> take)
    : take_(std::move(take)), stream_(std::make_unique<z_stream>()) {
    if (inflateInit2(stream_.get(), MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() { inflateEnd(stream_.get()); }

void Gunzip::feed(std::string_view bytes) {
    std::string piece(kUnpackedPiece, '\0');
    // NOLINTBEGIN(*-reinterpret-cast): zlib's bytes are unsigned
    stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
    auto* const out = reinterpret_cast<Bytef*>(piece.data());
    // NOLINTEND(*-reinterpret-cast)
    stream_->avail_in = static_cast<uInt>(bytes.size());
    for (bool has_more = !bytes.empty(); has_more;) {
        // Files that were joined with cat are one file.
        if (is_whole_) inflateReset(stream_.get());
        stream_->next_out = out;
        stream_->avail_out = kUnpackedPiece;
        const int status = inflate(stream_.get(), Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) refuse_damaged_gzip();
        is_whole_ = status == Z_STREAM_END;
        has_more = stream_->avail_in > 0 || (stream_->avail_out == 0 && !is_whole_);

        const size_t size = kUnpackedPiece - stream_->avail_out;
        unpacked_ += size;
        if (unpacked_ > kMostUnpacked) throw Damaged(msg("this gzip file holds more than 1 GB. Unpack it first"));
        take_(std::string_view(piece).substr(0, size));
    }
}

void Gunzip::finish() const {
    if (!is_whole_) refuse_damaged_gzip();
}

}  // namespace cuwhy::text
