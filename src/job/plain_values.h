#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy::job {

constexpr size_t kLargestDump = 64U << 20U;
constexpr size_t kMostValues = 4'000'000;

/// The numbers, texts, lists and tables of one file. A list holds only the places of the lists in it, so a pickle that
/// nests without end, or repeats itself, costs no more than its bytes.
class PlainValues {
public:
    enum class Kind : uint8_t { nothing, number, text, list, table };
    struct Value {
        Kind kind = Kind::nothing;
        uint32_t size = 0;
        /// The number itself, or where a text or a list is kept.
        int64_t content = 0;
    };

    /// Both throw Damaged. The pickle's reader knows only the opcodes of plain values, and so can run nothing.
    static PlainValues of_pickle(std::string_view bytes);
    static PlainValues of_json(std::string_view bytes);

    /// A value of another kind reads as empty in all of these.
    [[nodiscard]] std::string_view text(Value value) const;
    /// A table's are its keys and its values in turn.
    [[nodiscard]] std::span<const Value> items(Value value) const;
    [[nodiscard]] Value member(Value table, std::string_view key) const;
    [[nodiscard]] static int64_t number(Value value) { return value.kind == Kind::number ? value.content : 0; }

    Value new_text(std::string_view text);
    Value new_container(Kind kind);
    void append(Value container, std::span<const Value> more);
    /// Throws Damaged past kMostValues.
    void count(size_t values);

    Value root;

private:
    std::string texts_;
    std::vector<std::vector<Value>> containers_;
    size_t counted_ = 0;
};

}  // namespace cuwhy::job
