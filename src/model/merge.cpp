#include <utility>

#include "base/text.h"
#include "model/facts.h"
#include "model/facts_fields.h"
#include "model/variables.h"

namespace cuwhy {
namespace {

/// Fills the stronger source's gaps from the weaker one, by the rule that each field has in facts_fields.h.
class Merger {
public:
    Merger(const Facts& stronger, const Facts& weaker)
        : names_other_os_(stronger.system.os && weaker.system.os && *stronger.system.os != *weaker.system.os),
          names_distribution_(stronger.system.distribution),
          names_gpus_(stronger.gpus) {}

    [[nodiscard]] bool admits(Merged when) const {
        switch (when) {
            case Merged::with_os: return !names_other_os_;
            case Merged::with_distribution: return !names_other_os_ && !names_distribution_;
            case Merged::with_gpus: return !names_gpus_;
            default: return true;
        }
    }

    template <Described Owner>
    void fill(Owner& stronger, const Owner& weaker) const {
        static const Owner usual{};
        for_each_field<Owner>([&](const auto& field) {
            auto& ours = stronger.*field.member;
            const auto& theirs = weaker.*field.member;
            if (field.merging == Merged::instead) ours = theirs;
            if (field.merging == Merged::instead || !admits(field.merging)) return;
            if constexpr (requires { fill(ours, theirs); }) {
                fill(ours, theirs);
            } else if (ours == usual.*field.member) {
                ours = theirs;
            }
        });
    }

private:
    template <class T>
    static void fill(Fact<T>& stronger, const Fact<T>& weaker) {
        stronger.fill_from(weaker);
    }

    template <class T>
    static void fill(std::optional<T>& stronger, const std::optional<T>& weaker) {
        if (!stronger) stronger = weaker;
    }

    template <class T>
    static void fill(std::vector<T>& stronger, const std::vector<T>& weaker) {
        append(stronger, weaker);
    }

    template <class Key, class Value, class Order>
    static void fill(std::map<Key, Value, Order>& stronger, const std::map<Key, Value, Order>& weaker) {
        stronger.insert(weaker.begin(), weaker.end());
    }

    void fill(Variables& stronger, const Variables& weaker) const {
        for (const auto& variable : weaker) {
            if (!names_gpus_ || !goes_with_the_gpus(variable.first)) stronger.insert(variable);
        }
    }

    /// Nothing of one driver holds for another.
    static void fill(Driver& stronger, const Driver& weaker) {
        if (!stronger.version) stronger = weaker;
    }

    static void fill(Fact<Python>& stronger, const Fact<Python>& weaker) {
        if (!stronger || !weaker) {
            stronger.fill_from(weaker);
        } else if (stronger->executable.empty()) {
            // A version alone replaces only the version.
            const Python named = *std::exchange(stronger, weaker);
            if (!named.version) return;
            stronger->version = named.version;
            stronger->free_threaded = named.free_threaded;
        }
    }

    static void fill(Fact<std::vector<Package>>& stronger, const Fact<std::vector<Package>>& weaker) {
        if (!stronger || !weaker) {
            stronger.fill_from(weaker);
            return;
        }
        const auto named = *stronger;
        for (const auto& package : *weaker) {
            if (std::ranges::find(named, package.name, &Package::name) == named.end()) stronger->push_back(package);
        }
        std::ranges::stable_partition(*stronger, [](const Package& package) { return package.name == "torch"; });
    }

    bool names_other_os_;
    bool names_distribution_;
    bool names_gpus_;
};

/// True when the text adds nothing to the machine's version.
bool agrees(const Fact<Version>& said, const Fact<Version>& found, const std::string& name, Facts& text) {
    if (!said || !found) return !said;
    const bool same_tag = said->local().empty() || found->local().empty() || said->local() == found->local();
    if (same_tag && (found->starts_with(*said) || said->starts_with(*found))) return true;
    text.conflicts.push_back({name + " " + said->full_text(), name + " " + found->full_text()});
    return false;
}

}  // namespace

Facts without_what_is_known(Facts text, const Facts& machine) {
    const auto here = machine.gpus.value_or();
    const auto is_here = [&](const Gpu& said) {
        return !said.capability ||
               std::ranges::any_of(here, [&](const Gpu& gpu) { return gpu.capability.is(*said.capability); });
    };
    if (text.gpus && !machine.gpus.is_unknown()) {
        const auto other = std::ranges::find_if_not(*text.gpus, is_here);
        if (other != text.gpus->end())
            text.conflicts.push_back({other->label(), here.empty() ? "no NVIDIA GPU" : here.front().label()});
        if (other == text.gpus->end()) text.gpus = {};
    }
    if (agrees(text.driver.version, machine.driver.version, "driver", text) && !text.gpus && machine.driver.version)
        text.driver = {};
    if (text.python && machine.python && agrees(text.python->version, machine.python->version, "Python", text))
        text.python = {};
    if (text.packages) {
        std::erase_if(*text.packages, [&](const Package& said) {
            const Package* found = machine.package(said.name);
            return found != nullptr && agrees(said.version, found->version, said.name, text);
        });
    }
    // A passing mention is a poor guide to the system or the toolkits, and the machine is a good one.
    if (!text.gpus) text.system = {};
    if (!machine.toolkits.empty()) text.toolkits.clear();
    return text;
}

Facts merge(const Facts& stronger, const Facts& weaker) {
    const Merger merger(stronger, weaker);
    Facts facts = stronger;
    merger.fill(facts, weaker);
    if (!merger.admits(Merged::with_os)) facts.system.arch.fill_from({"x86_64", facts.system.os.source()});
    // That the present driver supports a GPU says nothing of another.
    if (stronger.driver.supposed && !stronger.gpus && facts.gpus) {
        for (auto& gpu : *facts.gpus) gpu.driven = false;
    }
    // What the loader does here says nothing of another system, or of packages that a text names.
    std::erase_if(facts.linking.plans, [&](const LoadPlan& plan) {
        return facts.system.os.is(Os::windows) != facts.linking.setup.is_windows() || facts.system.os.is(Os::macos) ||
               stronger.package(plan.package) != nullptr;
    });
    return facts;
}

}  // namespace cuwhy
