#include "job/plain_values.h"

#include <nlohmann/json.hpp>

#include "base/bytes.h"

namespace cuwhy::job {
namespace {

/// No table of a dump that is looked up by key has as many.
constexpr size_t kMostKeysSearched = 64;

/// For nlohmann's SAX parser, which does not recurse.
class JsonBuilder {
public:
    using Kind = PlainValues::Kind;

    bool null() { return add({}); }
    bool boolean(bool is_set) { return number_integer(is_set ? 1 : 0); }
    bool number_integer(int64_t number) { return add({.kind = Kind::number, .content = number}); }
    bool number_unsigned(uint64_t number) { return number_integer(static_cast<int64_t>(number)); }
    bool number_float(double /*number*/, const std::string& /*text*/) { return null(); }
    bool binary(const nlohmann::json::binary_t& /*bytes*/) { return null(); }
    bool string(const std::string& text) { return add(values.new_text(text)); }
    bool key(const std::string& text) { return string(text); }
    bool start_object(size_t /*size*/) { return open(Kind::table); }
    bool start_array(size_t /*size*/) { return open(Kind::list); }
    bool end_object() { return end_array(); }
    bool end_array() {
        open_.pop_back();
        return true;
    }
    static bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
        return false;
    }

    PlainValues values;

private:
    bool add(PlainValues::Value value) {
        values.count(1);
        if (open_.empty()) {
            values.root = value;
        } else {
            values.append(open_.back(), {&value, 1});
        }
        return true;
    }
    bool open(Kind kind) {
        const auto container = values.new_container(kind);
        add(container);
        open_.push_back(container);
        return true;
    }

    std::vector<PlainValues::Value> open_;
};

}  // namespace

PlainValues PlainValues::of_json(std::string_view bytes) {
    JsonBuilder builder;
    if (!nlohmann::json::sax_parse(bytes, &builder)) throw_cut_short();
    return std::move(builder.values);
}

std::string_view PlainValues::text(Value value) const {
    if (value.kind != Kind::text) return {};
    return std::string_view(texts_).substr(static_cast<size_t>(value.content), value.size);
}

std::span<const PlainValues::Value> PlainValues::items(Value value) const {
    if (value.kind != Kind::list && value.kind != Kind::table) return {};
    return containers_[static_cast<size_t>(value.content)];
}

PlainValues::Value PlainValues::member(Value table, std::string_view key) const {
    const auto all = items(table.kind == Kind::table ? table : Value{});
    for (size_t at = 0; at + 1 < std::min(all.size(), 2 * kMostKeysSearched); at += 2) {
        if (all[at].size == key.size() && text(all[at]) == key) return all[at + 1];
    }
    return {};
}

PlainValues::Value PlainValues::new_text(std::string_view text) {
    const Value value{Kind::text, static_cast<uint32_t>(text.size()), static_cast<int64_t>(texts_.size())};
    texts_ += text;
    return value;
}

PlainValues::Value PlainValues::new_container(Kind kind) {
    // It takes the room of several values.
    count(2);
    containers_.emplace_back();
    return {.kind = kind, .content = static_cast<int64_t>(containers_.size()) - 1};
}

void PlainValues::append(Value container, std::span<const Value> more) {
    if (container.kind != Kind::list && container.kind != Kind::table) throw_cut_short();
    auto& all = containers_[static_cast<size_t>(container.content)];
    all.insert(all.end(), more.begin(), more.end());
}

void PlainValues::count(size_t values) {
    counted_ += values;
    if (counted_ > kMostValues)
        throw Damaged(msg("it has more than {count} values", {{"count", std::to_string(kMostValues)}}));
}

}  // namespace cuwhy::job
