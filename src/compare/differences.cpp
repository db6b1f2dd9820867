#include "compare/differences.h"

#include "base/text.h"
#include "compare/links.h"
#include "model/facts_fields.h"
#include "model/json_names.h"
#include "model/variables.h"

namespace cuwhy::compare {
namespace {

using Weight = Compared::Weight;

/// Something that a machine is known to have; or, with an empty value, known to lack.
struct Trait {
    std::string key;
    Message label;
    std::string value;
    Weight weight = Weight::cause;

    [[nodiscard]] bool matters() const { return weight == Weight::cause || weight == Weight::effect; }
};
using Traits = std::vector<Trait>;

/// `2 x GeForce RTX 3090, Tesla T4`
std::string counted(const std::vector<std::string>& names) {
    std::map<std::string, int> counts;
    for (const auto& name : names) ++counts[name];
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts) parts.push_back((count == 1 ? "" : std::to_string(count) + " x ") + name);
    return join(parts, ", ");
}

/// Lists the traits of the fields that facts_fields.h has as `compared`. A list gives a trait for each of its entries,
/// or one for all.
class TraitLister {
public:
    explicit TraitLister(const Facts& facts) : facts_(&facts) {}

    template <Described Owner>
    void add_fields(const Owner& owner) {
        for_each_field<Owner>([&](const auto& field) { this->add_field(field, owner.*field.member); });
    }

    Traits traits;

private:
    template <class Owner, class T>
    void add_field(const ComparedField<Owner, T>& field, const T& value) {
        add(field.comparison, value);
    }

    template <class T>
    void add_field(const FieldRules& /*field*/, const T& value) {
        if constexpr (Described<T>) add_fields(value);
    }

    void state(const Compared& how, std::string value) {
        traits.push_back({std::string(how.key), how.translated == nullptr ? verbatim(how.label) : how.translated(),
                          std::move(value), how.weight});
    }

    void add(const Compared& how, Os os) { state(how, json_name(os)); }
    void add(const Compared& how, const Version& version) { state(how, version.text()); }

    template <class T>
    void add(const Compared& how, const Fact<T>& fact) {
        if (fact.is_absent() && how.may_lack) state(how, "");
        if (fact.value()) add(how, *fact);
    }

    void add(const Compared& how, const std::string& text) {
        if (!text.empty()) state(how, text);
    }

    /// A text is silent about most things, so a bool that comes from one says nothing.
    void add(const Compared& how, bool flag) {
        if (!facts_->hearsay) state(how, std::string(flag ? how.if_true : how.if_false));
    }

    void add(const Compared& how, const DriverCall& call) {
        if (call.outcome == DriverCall::Outcome::refused) {
            state(how, "error " + std::to_string(call.code));
        } else if (call.outcome != DriverCall::Outcome::not_tried) {
            state(how, call.failed() ? json_name(call.outcome) : "ok");
        }
    }

    void add(const Compared& how, const std::vector<Gpu>& gpus) {
        std::vector<std::string> names;
        std::vector<std::string> modes;
        for (const auto& gpu : gpus) {
            names.push_back(gpu.label());
            if (gpu.use.mode != GpuUse::Mode::shared) modes.emplace_back(json_name(gpu.use.mode));
            if (gpu.use.mig_instances) modes.push_back("MIG (" + std::to_string(gpu.use.mig_instances->size()) + ")");
        }
        state(how, counted(names));
        if (!facts_->hearsay) traits.push_back({"gpus:mode", msg("Mode"), counted(modes)});
    }

    void add(const Compared& how, const Python& python) {
        if (!python.version) return;
        state(how, python.version->series().text() + (python.free_threaded ? "t" : ""));
        if (python.version->size() > 2) state({"python:patch", how.label, Weight::detail}, python.version->text());
    }

    void add(const Compared& /*how*/, const Fact<std::vector<Package>>& packages) {
        for (const auto& package : packages.value_or()) {
            // A text and a machine do not agree on whether PyPI's build has a local tag.
            auto version = package.version.value_or().text();
            if (package.name == "torch" && package.cuda && package.cuda->size() > 1) {
                version += "+" + variant_of_cuda(*package.cuda);
            } else if (package.name == "torch" || package.variant() == "cpu") {
                version = package.version_text();
            }
            if (package.version) state({"package:" + package.name, package.name}, version);
        }
    }

    void add(Compared how, const std::vector<Toolkit>& toolkits) {
        const Toolkit* toolkit = facts_->compiling_toolkit();
        if (toolkit == nullptr && !toolkits.empty()) toolkit = &toolkits.front();
        // PyTorch brings its own CUDA. The other frameworks may take a toolkit's.
        const bool is_used = std::ranges::any_of(facts_->packages.value_or(), [](const Package& package) {
            return package.is_framework() && package.name != "torch" && package.backend.is(Backend::cuda);
        });
        if (!is_used) how.weight = Weight::circumstance;
        if (toolkit != nullptr || !facts_->hearsay)
            state(how, toolkit == nullptr ? "" : toolkit->version.value_or().text());
    }

    void add(const Compared& /*how*/, const Variables& variables) {
        if (facts_->hearsay || !facts_->linking.variables_known) return;
        for (const std::string name : kComparedVariables) {
            const auto set = variables.find(name);
            auto value = set == variables.end() ? "" : set->second.empty() ? "\"\"" : set->second;
            // Every machine has UUIDs of its own.
            if (value.starts_with("GPU-") || value.starts_with("MIG-"))
                value = counted(std::vector<std::string>(words(value, ",").size(), "UUID"));
            state({"variable:" + name, name, name == "CUDA_VISIBLE_DEVICES" ? Weight::cause : Weight::circumstance},
                  value);
        }
        for (const auto name : nccl_variables()) {
            const auto set = variables.find(name);
            if (set == variables.end() && !tells_nccl_variables(*facts_)) continue;
            state({"variable:" + std::string(name), name, Weight::circumstance},
                  set == variables.end() ? "" : set->second);
        }
    }

    const Facts* facts_;
};

Traits traits_of(const Facts& facts) {
    TraitLister lister(facts);
    lister.add_fields(facts);
    for (auto& [key, label, value] : links_of(facts))
        lister.traits.push_back({std::move(key), std::move(label), std::move(value), Weight::detail});
    return std::move(lister.traits);
}

/// Whether this field, or one in it, is compared under the key, and can explain a finding.
template <class AnyField>
bool can_explain(const AnyField& field, std::string_view key) {
    using Value = typename AnyField::Type;
    bool can = false;
    if constexpr (requires { field.comparison; }) {
        const Compared& how = field.comparison;
        can = how.key == key && (how.weight == Weight::cause || how.weight == Weight::circumstance);
    } else if constexpr (Described<Value>) {
        for_each_field<Value>([&](const auto& inner) { can = can || can_explain(inner, key); });
    }
    return can;
}

/// A machine's list of packages is whole, and a text's is not.
void add_packages_it_lacks(const Facts& facts, const Traits& others, Traits& traits) {
    if (facts.hearsay || (!facts.packages && !facts.python.is_absent())) return;
    for (const auto& other : others) {
        if (other.key.starts_with("package:") && facts.package(after(other.key, ":")) == nullptr)
            traits.push_back({other.key, other.label, ""});
    }
}

}  // namespace

std::vector<Difference> differences(const Facts& one, const Facts& other) {
    auto ones = traits_of(one);
    auto others = traits_of(other);
    add_packages_it_lacks(one, others, ones);
    add_packages_it_lacks(other, ones, others);
    std::vector<Difference> found;
    const auto differs = [&](std::string_view key) {
        return std::ranges::find(found, key, &Difference::key) != found.end();
    };
    for (const auto& trait : ones) {
        const auto twin = std::ranges::find(others, trait.key, &Trait::key);
        if (twin == others.end() || twin->value == trait.value || (trait.key == "python:patch" && differs("python")))
            continue;
        found.push_back({trait.key, trait.label, trait.value, twin->value, trait.matters() || twin->matters()});
    }
    // Another PyTorch brings other libraries, and that is one difference.
    const bool torch_differs = differs("package:torch");
    for (auto& difference : found)
        difference.matters &= !(torch_differs && difference.key.starts_with("package:nvidia-"));
    return found;
}

std::string fingerprint(const Facts& facts) {
    std::vector<std::string> lines;
    for (const auto& trait : traits_of(facts)) {
        if (trait.matters()) lines.push_back(trait.key + "=" + trait.value);
    }
    std::ranges::sort(lines);
    return join(lines, "\n");
}

Facts with_part_of(Facts facts, const Facts& other, std::string_view key) {
    const auto part = before(key, ":");
    const std::string name(after(key, ":"));
    // A driver's version does not come without the rest of that driver.
    for_each_field<Facts>([&](const auto& field) {
        if (can_explain(field, key)) facts.*field.member = other.*field.member;
    });
    if (key == "gpus:mode" && facts.gpus && other.gpus) {
        for (auto& gpu : *facts.gpus) gpu.use = other.gpus->front().use;
    }
    if (part == "variable") facts.variables.erase(name);
    if (part == "variable" && other.variable(name) != nullptr) facts.variables[name] = *other.variable(name);
    if (part != "package" || !facts.packages) return facts;

    std::erase_if(*facts.packages, [&](const Package& package) { return package.name == name; });
    if (const Package* package = other.package(name)) facts.packages->push_back(*package);
    // The files come with the package.
    if (name.starts_with("nvidia-")) facts.linking = other.linking;
    return facts;
}

}  // namespace cuwhy::compare
