#include <utility>

#include "base/text.h"
#include "model/facts.h"
#include "model/facts_fields.h"

namespace cuwhy {
namespace {

/// The fields that lead to a value. Few are unknown, so the text is made only on demand.
struct FactName {
    const FactName* owner = nullptr;
    std::string_view field;

    [[nodiscard]] std::string text() const {
        if (owner == nullptr) return std::string(field);
        const auto start = owner->text();
        return start + (start.empty() || field.empty() ? "" : ".") + replace_all(field, "/", ".");
    }
};

/// Goes through every field, and names each Fact that has a reason by the fields that lead to it.
struct UnknownsFinder {
    std::vector<Unknown> found;

    template <class T>
    void search(const T& /*value*/, const FactName& /*name*/) {}

    void search(const Unknown& unknown, const FactName& /*name*/) { found.push_back(unknown); }

    template <Described Owner>
    void search(const Owner& owner, const FactName& name) {
        FactName start = name;
        if constexpr (std::is_same_v<Owner, Package>) start = {nullptr, owner.name};
        for_each_field<Owner>([&](const auto& field) {
            if (field.is_listed_if_unknown) search(owner.*field.member, FactName{&start, field.unknown_name});
        });
    }

    template <class T>
    void search(const Fact<T>& fact, const FactName& name) {
        if (fact.is_unknown() && !fact.why().empty()) found.push_back({name.text(), fact.why()});
        search(fact.value(), name);
    }

    template <class T>
    void search(const std::optional<T>& value, const FactName& name) {
        if (value) search(*value, name);
    }

    template <class T>
    void search(const std::vector<T>& list, const FactName& name) {
        for (const auto& element : list) search(element, name);
    }

    /// One file that cannot be read may be the reason for every entry.
    template <class Key, class T, class Order>
    void search(const std::map<Key, Fact<T>, Order>& map, const FactName& name) {
        std::string last;
        for (const auto& [key, fact] : map) {
            if (fact.why().empty() || std::exchange(last, render(fact.why())) != render(fact.why())) search(fact, name);
        }
    }
};

}  // namespace

std::vector<Unknown> unknowns(const Facts& facts) {
    UnknownsFinder finder;
    finder.search(facts, FactName{});
    return std::move(finder.found);
}

}  // namespace cuwhy
