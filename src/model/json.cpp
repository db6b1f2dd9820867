#include "model/json.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"
#include "model/facts_fields.h"
#include "model/json_names.h"

namespace cuwhy {
namespace {

/// Writes `Facts` as facts_fields.h describes them: the reported fields, and for a snapshot the stored ones too.
class FactsWriter {
public:
    FactsWriter(bool is_snapshot, const std::optional<Redaction>& redaction)
        : is_snapshot_(is_snapshot), redaction_(redaction ? &*redaction : nullptr) {}

    template <Described Owner>
    Json encode(const Owner& owner) {
        Json object = Json::object();
        put_fields(object, owner);
        drop_repeated_sources(object);
        if constexpr (std::is_same_v<Owner, Package>) shorten_package(object, owner);
        return object;
    }

private:
    static Json& holder_of(Json& object, const FieldRules& field) {
        return field.group().empty() ? object : object[field.group()];
    }

    template <class Owner>
    void put_fields(Json& object, const Owner& owner) {
        [[maybe_unused]] static const Owner usual{};
        for_each_field<Owner>(
            [&](const auto& field) {
                const bool is_due = field.condition != nullptr && field.condition(owner);
                if (is_due || field.is_reported || (is_snapshot_ && field.is_stored))
                    put(object, field, owner.*field.member, is_due ? nullptr : &(usual.*field.member));
            },
            [&](const auto& derived) { put_derived(object, derived.key, std::invoke(derived.value_in, owner)); });
    }

    static void set(Json& object, const FieldRules& field, Json value) {
        holder_of(object, field)[field.name()] = std::move(value);
    }

    /// A field's rules hold for all that is in it.
    template <class T>
    Json encode_field(const FieldRules& field, const T& value) const {
        FactsWriter inner = *this;
        inner.is_free_text_ = is_free_text_ || field.is_free_text;
        inner.is_snapshot_ = is_snapshot_ && field.is_stored;
        return inner.encode(value);
    }

    /// It is left out if it is `usual`, since the reader starts from that.
    template <class T>
    void put(Json& object, const FieldRules& field, const T& value, const T* usual) {
        if constexpr (Described<T>) {
            if (field.key.empty()) return put_fields(object, value);
        }
        Json json = encode_field(field, value);
        if (usual == nullptr || json != encode(*usual)) set(object, field, std::move(json));
    }

    template <class T>
    void put(Json& object, const FieldRules& field, const std::optional<T>& value, const std::optional<T>* /*usual*/) {
        if (value) set(object, field, encode_field(field, *value));
    }

    template <class T>
    void put(Json& object, const FieldRules& field, const Fact<T>& fact, const Fact<T>* /*usual*/) {
        if (!fact.is_unknown()) {
            Json json = encode_field(field, fact.value_or());
            const bool is_empty_text = json.is_string() && json.template get_ref<const std::string&>().empty();
            const bool says_nothing = (field.omits_false && json == false) || (!is_snapshot_ && is_empty_text);
            // A reported list that is absent shows as an empty one.
            if (fact.is_absent() ? field.is_reported && json.is_array() : !says_nothing)
                set(object, field, std::move(json));
        }
        if (is_snapshot_) put_notes(object, field, fact.source(), fact.is_absent(), fact.why());
    }

    void put_notes(Json& object, const FieldRules& field, const std::string& source, bool is_absent,
                   const Message& why) {
        if (!source.empty()) holder_of(object, field)["sources"][field.name()] = encode(source);
        if (is_absent) holder_of(object, field)["absent"].push_back(field.name());
        if (!why.empty()) holder_of(object, field)["why"][field.name()] = encode_field({.is_free_text = true}, why);
    }

    template <class T>
    void put_derived(Json& object, std::string_view key, const T& value) {
        const T nothing{};
        put(object, {.key = key}, value, &nothing);
    }

    /// The reader takes an object's `source` for each fact that names none.
    static void drop_repeated_sources(Json& object) {
        if (!object.contains("source") || !object.contains("sources")) return;
        Json others = Json::object();
        for (const auto& item : object["sources"].items()) {
            if (item.value() != object["source"]) others[item.key()] = item.value();
        }
        object.erase("sources");
        if (!others.empty()) object["sources"] = std::move(others);
    }

    /// The reported keys give a package's local tag, recorded version and targets, unless they are unusual.
    void shorten_package(Json& object, const Package& package) {
        if (!is_snapshot_) return;
        if (package.version && package.version->local() != package.variant())
            object["local"] = encode(package.version->local());
        if (package.version && package.recorded_version == package.version->text()) object.erase("recorded");
        if (package.recorded_version.empty()) object["recorded"] = "";
        const auto is_plain = [](const Target& target) { return target.isa == 0 && !target.zstd; };
        if (package.targets && std::ranges::all_of(*package.targets, is_plain)) object.erase("targets");
    }

    Json encode(const std::string& text) {
        return redaction_ == nullptr ? text : redaction_->of_field(text, is_free_text_);
    }
    Json encode(const Message& message) { return encode(render(message)); }
    static Json encode(const Version& version) { return version.text(); }
    static Json encode(const VersionRange& range) { return range.text(); }
    static Json encode(const Capability& capability) { return capability.text(); }

    template <class T>
        requires std::is_scalar_v<T>
    static Json encode(T value) {
        if constexpr (std::is_enum_v<T>) return json_name(value);
        return value;
    }

    /// `sm_80`; or `compute_90/85z` for PTX 8.5, packed with zstd.
    static Json encode(const CodeSet& targets) {
        std::vector<std::string> names;
        for (const auto& target : targets)
            names.push_back(target.name() + (target.isa == 0 && !target.zstd ? "" : "/" + std::to_string(target.isa)) +
                            (target.zstd ? "z" : ""));
        return join(names, " ");
    }

    Json encode(const Variables& variables) {
        Json object = Json::object();
        for (const auto& [name, value] : variables) object[name] = encode(value);
        return object;
    }

    template <class T>
    Json encode(const std::vector<T>& list) {
        Json array = Json::array();
        for (const auto& element : list) array.push_back(encode(element));
        return array;
    }

    template <class Key, class Value, class Order>
    Json encode(const std::map<Key, Value, Order>& map) {
        return encode(std::vector<std::pair<Key, Value>>(map.begin(), map.end()));
    }

    template <class First, class Second>
    Json encode(const std::pair<First, Second>& pair) {
        Json object = Json::object();
        const std::pair<First, Second> usual{};
        put(object, {.key = "k"}, pair.first, &usual.first);
        put(object, {.key = "v"}, pair.second, &usual.second);
        return object;
    }

    bool is_snapshot_;
    const Redaction* redaction_;
    bool is_free_text_ = false;
};

/// The loader's record repeats long paths. So each text becomes its number in a list, where it is stored as the
/// length of the start that it shares with the one before, and the rest.
class Packer {
public:
    void pack(Json& json) {
        if (json.is_object()) json.erase("sources");
        if (const auto* text = json.get_ptr<const std::string*>()) {
            json = number_of(*text);
        } else if (json.is_structured()) {
            for (auto& value : json) pack(value);
        }
    }

    Json texts = Json::array();

private:
    size_t number_of(const std::string& text) {
        const auto [known, is_new] = numbers_.try_emplace(text, numbers_.size());
        if (!is_new) return known->second;
        // ASCII only, so that no character is cut and no byte is replaced within the shared part.
        const auto is_shared = [](char one, char other) {
            return one == other && static_cast<unsigned char>(one) < 0x80;
        };
        const auto rest = std::ranges::mismatch(text, last_, is_shared).in1;
        texts.push_back(std::to_string(rest - text.begin()) + " " + std::string(rest, text.end()));
        last_ = text;
        return known->second;
    }

    std::map<std::string, size_t> numbers_;
    std::string last_;
};

}  // namespace

Json facts_json(const Facts& facts, const std::optional<Redaction>& redaction) {
    return FactsWriter(false, redaction).encode(facts);
}

Json complete_facts_json(Facts facts, const std::optional<Redaction>& redaction) {
    if (auto& log = facts.driver.kernel.log; log && redaction)
        std::erase_if(*log, [](const std::string& line) { return contains(lower(line), "serial"); });
    if (redaction && facts.variables.contains("USER")) facts.variables["USER"] = "user";
    std::erase_if(facts.linking.absent_folders, [](const auto& folder) { return !folder.second; });
    std::erase_if(facts.linking.cache, [](const auto& entry) {
        return entry.second.is_absent() || (entry.second && entry.second->empty());
    });

    Json json = FactsWriter(true, redaction).encode(facts);
    Packer packer;
    packer.pack(json["linking"]);
    json["linking"]["texts"] = std::move(packer.texts);
    return json;
}

}  // namespace cuwhy
