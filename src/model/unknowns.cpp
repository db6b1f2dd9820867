#include <utility>

#include "base/text.h"
#include "model/facts.h"
#include "model/facts_fields.h"

namespace cuwhy {
namespace {

/// Goes through every field, and names each Fact that has a reason by the fields that lead to it.
struct UnknownsFinder {
    std::vector<Unknown> found;

    template <class T>
    void search(const T& /*value*/, const std::string& /*name*/) {}

    void search(const Unknown& unknown, const std::string& /*name*/) { found.push_back(unknown); }

    template <Described Owner>
    void search(const Owner& owner, const std::string& name) {
        std::string start = name;
        if constexpr (std::is_same_v<Owner, Package>) start = owner.name;
        for_each_field<Owner>([&](const auto& field) {
            if (field.is_listed_if_unknown) search(owner.*field.member, dotted(start, field.unknown_name));
        });
    }

    template <class T>
    void search(const Fact<T>& fact, const std::string& name) {
        if (fact.is_unknown() && !fact.why().empty()) found.push_back({name, fact.why()});
        search(fact.value(), name);
    }

    template <class T>
    void search(const std::optional<T>& value, const std::string& name) {
        if (value) search(*value, name);
    }

    template <class T>
    void search(const std::vector<T>& list, const std::string& name) {
        for (const auto& element : list) search(element, name);
    }

    /// One file that cannot be read may be the reason for every entry.
    template <class Key, class T, class Order>
    void search(const std::map<Key, Fact<T>, Order>& map, const std::string& name) {
        std::string last;
        for (const auto& [key, fact] : map) {
            if (fact.why().empty() || std::exchange(last, render(fact.why())) != render(fact.why())) search(fact, name);
        }
    }

    static std::string dotted(const std::string& start, std::string_view end) {
        return start + (start.empty() || end.empty() ? "" : ".") + replace_all(end, "/", ".");
    }
};

}  // namespace

std::vector<Unknown> unknowns(const Facts& facts) {
    UnknownsFinder finder;
    finder.search(facts, "");
    return std::move(finder.found);
}

}  // namespace cuwhy
