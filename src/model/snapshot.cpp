#include "model/snapshot.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "model/facts_fields.h"
#include "model/json.h"
#include "model/json_names.h"
#include "model/json_scan.h"

namespace cuwhy {
namespace {

constexpr size_t kLongestPackedText = 8192;
constexpr size_t kLongestFileName = 255;
constexpr size_t kLongestList = 10'000;
/// Of GPUs, packages and targets, which the rules compare with each other.
constexpr size_t kLongestJudgedList = 1000;

[[noreturn]] void refuse_key(std::string_view key) {
    throw InputError(msg("the snapshot is damaged at \"{key}\"", {{"key", key}}));
}

/// The texts of one snapshot. Each of the loader's record may be used any number of times, so the uses are counted.
class Texts {
public:
    std::vector<std::string> numbered;

    std::string_view use(std::string_view text) {
        constexpr size_t kLongest = 128U << 10U;
        constexpr size_t kMostInAll = 32U << 20U;
        total_ += text.size();
        if (text.size() > kLongest || total_ > kMostInAll)
            throw InputError(msg("the snapshot has a text of over 128 KB, or over 32 MB of texts once it is unpacked"));
        return text;
    }

    /// Each is the length of the start that it shares with the one before, and the rest.
    void unpack(const std::vector<std::string>& packed) {
        std::string_view last;
        for (const auto& text : packed) {
            const auto shared = static_cast<size_t>(to_int(before(text, " ")).value_or(-1));
            if (shared > std::min(last.size(), kLongestPackedText)) refuse_key("texts");
            last = use(numbered.emplace_back(std::string(last.substr(0, shared)).append(after(text, " "))));
        }
    }

private:
    size_t total_ = 0;
};

/// Passes over keys that it does not know, and refuses a value that it cannot read.
class Reader {
public:
    Reader(const Json& object, Texts& texts) : object_(&object), texts_(&texts) {}

    template <class T>
    void read(const FieldRules& field, T& value) {
        if (field.group().empty()) {
            take(field, value);
            return;
        }
        static const Json empty = Json::object();
        const Json* group = find(field.group());
        insist(group == nullptr || group->is_object());
        Reader(group == nullptr ? empty : *group, *texts_).take(field, value);
    }

private:
    template <class T>
    void take(const FieldRules& field, T& value) {
        if (const Json* json = field.key.empty() ? object_ : find(field.name())) decode(*json, value);
    }

    template <class T>
    void take(const FieldRules& field, std::optional<T>& value) {
        if (const Json* json = find(field.name())) decode(*json, value.emplace());
    }

    template <class T>
    void take(const FieldRules& field, Fact<T>& fact) {
        if (const Json* json = find(field.name())) {
            fact = {T{}, source_of(field.name())};
            decode(*json, *fact);
        } else if (is_absent(field.name())) {
            fact = Fact<T>::absent();
        } else if (const auto why = remark("why", field.name()); !why.empty()) {
            fact = Fact<T>::unknown(verbatim(why));
        } else if (field.omits_false) {
            fact = {T{}, ""};
        }
    }

    const Json* find(std::string_view key) {
        const auto found = object_->find(key);
        if (found == object_->end() || found->is_null()) return nullptr;
        key_ = key;
        return &*found;
    }

    void insist(bool is_sound) const {
        if (!is_sound) refuse_key(key_);
    }

    void limit_list(size_t size, size_t most) const {
        if (size > most)
            throw InputError(msg("the snapshot has more than {most} entries at \"{key}\"",
                                 {{"most", std::to_string(most)}, {"key", key_}}));
    }

    std::string text_of(const Json& json) const {
        if (json.is_string()) return std::string(texts_->use(json.get_ref<const std::string&>()));
        insist(json.is_number_unsigned() && json.get<size_t>() < texts_->numbered.size());
        return std::string(texts_->use(texts_->numbered[json.get<size_t>()]));
    }

    std::string remark(const char* kind, std::string_view key) const {
        const auto remarks = object_->find(kind);
        return remarks != object_->end() && remarks->contains(key) ? text_of((*remarks)[key]) : "";
    }

    std::string source_of(std::string_view key) const {
        const auto own = remark("sources", key);
        return own.empty() && object_->contains("source") ? text_of((*object_)["source"]) : own;
    }

    bool is_absent(std::string_view key) const {
        const auto keys = object_->find("absent");
        return keys != object_->end() &&
               std::ranges::any_of(*keys, [&](const Json& one) { return text_of(one) == key; });
    }

    template <class T>
    T parsed(std::optional<T> value) const {
        if (!value) refuse_key(key_);
        return std::move(*value);
    }

    void decode(const Json& json, std::string& text) { text = text_of(json); }
    void decode(const Json& json, Message& message) { message = verbatim(text_of(json)); }
    void decode(const Json& json, Version& version) { version = parsed(Version::parse(text_of(json))); }
    void decode(const Json& json, VersionRange& range) {
        range = VersionRange::parse(text_of(json)).value_or(VersionRange{});
    }
    void decode(const Json& json, Capability& capability) { capability = parsed(Capability::parse(text_of(json))); }

    void decode(const Json& json, bool& flag) {
        insist(json.is_boolean());
        flag = json.get<bool>();
    }

    void decode(const Json& json, int& number) {
        constexpr int kLargest = 100'000'000;
        insist(json.is_number_integer() && json >= -kLargest && json <= kLargest);
        number = json.get<int>();
    }

    void decode(const Json& json, size_t& number) {
        insist(json.is_number_unsigned());
        number = json.get<size_t>();
    }

    void decode(const Json& json, CodeSet& targets) {
        const auto names = text_of(json);
        for (const auto name : words(names)) {
            Target& target = targets.emplace_back(parsed(Target::parse(before(name, "/"))));
            target.isa = to_int(leading_number(after(name, "/"))).value_or(0);
            target.zstd = name.ends_with('z');
            limit_list(targets.size(), kLongestJudgedList);
        }
    }

    void decode(const Json& json, Variables& variables) {
        insist(json.is_object());
        for (const auto& item : json.items()) variables[item.key()] = text_of(item.value());
    }

    void decode(const Json& json, Package& package) {
        Reader at = read_fields(json, package);
        // It is a file's name, and sets the width of a column.
        if (package.name.size() > kLongestFileName) refuse_key("name");
        std::string local;
        at.read({"variant"}, local);
        at.read({"local"}, local);
        if (package.version && !json.contains("recorded")) package.recorded_version = package.version->text();
        if (package.version && !local.empty())
            *package.version = parsed(Version::parse(package.version->text() + "+" + local));
        if (package.cuda && !package.backend) package.backend.fill_from({Backend::cuda, package.cuda.source()});

        std::vector<std::string> names;
        at.read({"cubins"}, names);
        at.read({"ptx"}, names);
        if (!package.targets && !names.empty())
            package.targets = {parsed(parse_targets(join(names, " "))), at.source_of("targets")};
    }

    template <class T>
    void decode(const Json& json, std::vector<T>& list) {
        insist(json.is_array());
        limit_list(json.size(),
                   std::is_same_v<T, Gpu> || std::is_same_v<T, Package> ? kLongestJudgedList : kLongestList);
        for (const auto& element : json) decode(element, list.emplace_back());
    }

    template <class Key, class Value, class Order>
    void decode(const Json& json, std::map<Key, Value, Order>& map) {
        std::vector<std::pair<Key, Value>> entries;
        decode(json, entries);
        map.insert(std::make_move_iterator(entries.begin()), std::make_move_iterator(entries.end()));
    }

    template <class First, class Second>
    void decode(const Json& json, std::pair<First, Second>& pair) {
        insist(json.is_object());
        Reader at(json, *texts_);
        at.read({"k"}, pair.first);
        at.read({"v"}, pair.second);
    }

    /// Within the loader's record, a text is its number in a list.
    void decode(const Json& json, Linking& linking) {
        std::vector<std::string> packed;
        Reader(json, *texts_).read({"texts"}, packed);
        texts_->unpack(packed);
        read_fields(json, linking);
        texts_->numbered.clear();
    }

    template <class T>
    void decode(const Json& json, T& value) {
        if constexpr (std::is_enum_v<T>) {
            const auto names = json_names(value);
            const auto found = std::ranges::find(names, text_of(json));
            insist(found != names.end());
            value = static_cast<T>(found - names.begin());
        } else {
            read_fields(json, value);
        }
    }

    template <Described Owner>
    Reader read_fields(const Json& json, Owner& owner) {
        insist(json.is_object());
        Reader at(json, *texts_);
        for_each_field<Owner>([&](const auto& field) {
            if (field.is_stored) at.read(field, owner.*field.member);
        });
        return at;
    }

    const Json* object_;
    Texts* texts_;
    std::string_view key_;
};

size_t start_of_snapshot(std::string_view text) {
    for (auto at = text.find('{'); at != std::string_view::npos; at = text.find('{', at + 1)) {
        const auto first = trim(text.substr(at + 1, 64));
        if (first.starts_with("\"schema\"") || first.starts_with("\"facts\"") || first.starts_with("\"findings\""))
            return at;
    }
    return text.starts_with('{') && contains(text, "\"schema\"") ? 0 : std::string_view::npos;
}

/// Up to the brace that closes it, and without the line ends that a forum or a terminal may have put anywhere.
std::string whole_object(std::string_view text) {
    const size_t length = measure_json(text);
    if (length == std::string_view::npos) throw InputError(msg("the snapshot is cut short"));
    return replace_all(replace_all(text.substr(0, length), "\r", ""), "\n", "");
}

/// A list that is known is never empty, where the rules take its first.
template <class T>
void absent_if_empty(Fact<std::vector<T>>& list) {
    if (list && list->empty()) list = Fact<std::vector<T>>::absent();
}

}  // namespace

bool has_snapshot(std::string_view text) { return start_of_snapshot(text) != std::string_view::npos; }

Snapshot parse_snapshot(std::string_view text) {
    const auto not_one = [] {
        return InputError(msg("it is not the output of \"cuwhy snapshot\" or \"cuwhy check --json\""));
    };
    if (!has_snapshot(text)) throw not_one();
    const auto json = Json::parse(whole_object(text.substr(start_of_snapshot(text))), nullptr, false);
    if (json.is_discarded()) throw InputError(msg("the snapshot is damaged: a part of it is missing or changed"));

    Snapshot snapshot;
    Texts texts;
    Reader at(json, texts);
    int format = 1;
    for (const auto* key : {"schema", "snapshot"}) {
        at.read({key}, format);
        if (format > kSnapshotFormat)
            throw InputError(msg("the snapshot is of a newer format ({format}). Update cuwhy", {{"format", format}}));
    }
    // The facts of the other commands are those of a text, or a part of a machine's.
    if (!json.contains("facts") || json["facts"].is_null() ||
        (!json.contains("snapshot") &&
         (json.contains("picks") || json.contains("trials") || json["facts"].contains("symptoms"))))
        throw not_one();
    at.read({"name"}, snapshot.name);
    Facts& facts = snapshot.facts;
    at.read({json.contains("replay") ? "replay" : "facts"}, facts);
    absent_if_empty(facts.gpus);
    absent_if_empty(facts.driver.libraries);
    absent_if_empty(facts.driver.kernel.module_files);
    std::erase_if(facts.linking.spares, [](const SpareFolders& spare) { return spare.folders.empty(); });
    snapshot.build_tools = std::exchange(facts.build_tools, std::nullopt);
    return snapshot;
}

}  // namespace cuwhy
