// Facts in which every field is set are made from their description, so a new field is tested without a word here.
#include <gtest/gtest.h>

#include "base/text.h"
#include "compare/differences.h"
#include "model/facts_fields.h"
#include "model/json_names.h"
#include "model/snapshot.h"
#include "report/report.h"

namespace cuwhy::testing::fields {
namespace {

struct Pair {
    int first = 0;
    std::optional<int> second;
};
constexpr Field kFirst("first", &Pair::first);
constexpr Field kSecond("second", &Pair::second);
static_assert(describes_all_of<Pair>(std::tuple{kFirst, kSecond}));
static_assert(!describes_all_of<Pair>(std::tuple{kFirst}));
static_assert(!describes_all_of<Pair>(std::tuple{kFirst, kFirst}));
static_assert(!describes_all_of<Pair>(std::tuple{kFirst, kSecond, kSecond}));

/// Gives each field a value that a new one does not have. The two sides differ everywhere.
struct Filler {
    int side = 0;
    /// Every Fact of a plain value is unknown instead.
    bool leaves_unread = false;
    int count = 0;

    void fill(std::string& text) { text = "text" + std::to_string(++count) + "of" + std::to_string(side); }
    void fill(bool& flag) { flag = flag == (side == 1); }
    void fill(Message& message) { message = verbatim(made<std::string>()); }
    void fill(Version& version) { version = {3, 10 + side, ++count}; }
    void fill(VersionRange& range) { range = VersionRange::parse(">=" + made<Version>().text()).value(); }
    void fill(Capability& capability) { capability = Capability::of(8, side); }
    void fill(CodeSet& code) { code = {{Target::Kind::ptx, Capability::of(9, side), 'a', 85, true}}; }
    void fill(Variables& variables) { variables["CUDA_HOME"] = made<std::string>(); }

    template <class T>
    void fill(T& value) {
        if constexpr (Described<T>) {
            for_each_field<T>([&](const auto& field) { this->fill(value.*field.member); });
        } else if constexpr (std::is_enum_v<T>) {
            value = static_cast<T>(1 + side);
        } else {
            value = static_cast<T>(static_cast<T>(++count) + 1);
        }
    }
    template <class T>
    void fill(Fact<T>& fact) {
        const bool is_unread = leaves_unread && (std::is_scalar_v<T> || std::is_same_v<T, Version>);
        fact = is_unread ? Fact<T>::unknown(made<Message>()) : Fact<T>(made<T>(), made<std::string>());
    }
    template <class T>
    void fill(std::optional<T>& value) {
        value = made<T>();
    }
    template <class T>
    void fill(std::vector<T>& list) {
        list = {made<T>()};
    }
    template <class First, class Second>
    void fill(std::pair<First, Second>& pair) {
        pair = {made<First>(), made<Second>()};
    }
    template <class Key, class Value, class Order>
    void fill(std::map<Key, Value, Order>& map) {
        map.insert(made<std::pair<Key, Value>>());
    }

    template <class T>
    T made() {
        T value{};
        fill(value);
        return value;
    }
};

/// A line for each value: `/gpus/name = text1of0`.
struct Lister {
    bool only_stored = false;
    std::vector<std::string> lines;

    void list(const std::string& at, const std::string& text) { lines.push_back(at + " = " + text); }
    void list(const std::string& at, const Message& message) { list(at, render(message)); }
    void list(const std::string& at, const Target& target) {
        list(at, target.name() + " " + std::to_string(target.isa) + (target.zstd ? " zstd" : ""));
    }

    template <class T>
    void list(const std::string& at, const T& value) {
        if constexpr (Described<T>) {
            for_each_field<T>([&](const auto& field) {
                if (field.is_stored || !only_stored) this->list(at + "/" + std::string(field.key), value.*field.member);
            });
        } else if constexpr (std::is_scalar_v<T>) {
            list(at, std::to_string(static_cast<int>(value)));
        } else if constexpr (requires { value.text(); }) {
            list(at, value.text());
        } else if constexpr (requires { value.second; }) {
            list(at, value.first);
            list(at, value.second);
        } else {
            for (const auto& element : value) list(at, element);
        }
    }
    template <class T>
    void list(const std::string& at, const std::optional<T>& value) {
        if (value) list(at, *value);
    }
    template <class T>
    void list(const std::string& at, const Fact<T>& fact) {
        list(at, fact.value());
        list(at + " why", fact.why());
        // The loader's record is stored without its sources.
        if (!at.starts_with("/linking")) list(at + " source", fact.source());
    }
};

std::string listed(const Facts& facts, bool only_stored = false) {
    Lister lister{only_stored};
    lister.list("", facts);
    return join(lister.lines, "\n");
}

std::string snapshot_of(const Facts& facts, const std::optional<Redaction>& redaction = std::nullopt) {
    return report::as_snapshot({{}, facts, CheckAnswer{}}, "", redaction);
}

Facts from_snapshot(const std::string& text) {
    auto snapshot = parse_snapshot(text);
    snapshot.facts.build_tools = snapshot.build_tools;
    return snapshot.facts;
}

template <class Owner>
void add_compared_keys(std::vector<std::string>& keys) {
    for_each_field<Owner>([&]<class AnyField>(const AnyField& field) {
        if constexpr (requires { field.comparison; }) {
            keys.emplace_back(field.comparison.key);
        } else if constexpr (Described<typename AnyField::Type>) {
            add_compared_keys<typename AnyField::Type>(keys);
        }
    });
}

Facts machine(int side) {
    auto facts = Filler{side}.made<Facts>();
    facts.hearsay = false;
    facts.linking.variables_known = true;
    return facts;
}

TEST(Fields, EveryStoredOneComesBackFromASnapshot) {
    for (Filler filler : {Filler{0}, Filler{0, true}}) {
        const auto facts = filler.made<Facts>();
        EXPECT_EQ(listed(from_snapshot(snapshot_of(facts)), true), listed(facts, true));
    }
}

TEST(Fields, OneThatIsNotStoredIsNotReadEither) {
    const auto facts = from_snapshot(R"({"schema":1,"snapshot":1,"facts":{"hearsay":true,"command":["rm"]}})");
    EXPECT_FALSE(facts.hearsay);
    EXPECT_TRUE(facts.command.empty());
    EXPECT_FALSE(contains(snapshot_of(Facts{.command = {"train.py"}}), "train.py"));
}

TEST(Fields, AFlagThatASnapshotLeavesOutIsFalse) {
    const auto facts = from_snapshot(R"({"schema":1,"facts":{"toolkits":[{"path":"/opt/cuda"}],"driver":{}}})");
    EXPECT_TRUE(facts.toolkits.at(0).has_nvcc.is(false));
    EXPECT_TRUE(facts.driver.kernel.has_fabric_manager.is(false));
    EXPECT_TRUE(facts.driver.kernel.secure_boot.is_unknown());
}

TEST(Fields, EveryOneSurvivesAMergeFromEitherSide) {
    const auto facts = Filler{}.made<Facts>();
    EXPECT_EQ(listed(merge({}, facts)), listed(facts));
    EXPECT_EQ(listed(merge(facts, {.linking = facts.linking, .hearsay = true})), listed(facts));
}

TEST(Fields, OtherGpusLeaveThePlaceAndTheDriverBehind) {
    Facts here = machine(0);
    here.variables = {{"SGE_TASK_ID", "1"}, {"CUDA_VISIBLE_DEVICES", "0"}, {"CUDA_HOME", "/opt/cuda"}};
    const Facts merged = merge({.gpus = machine(1).gpus}, here);
    EXPECT_FALSE(merged.system.container || merged.driver.version);
    EXPECT_EQ(merged.system.release, here.system.release);
    EXPECT_EQ(merged.variables, (Variables{{"CUDA_HOME", "/opt/cuda"}}));
}

TEST(Fields, WhatCouldNotBeReadIsNamedByItsPlace) {
    const auto facts = Filler{0, true}.made<Facts>();
    std::vector<std::string> names;
    for (const auto& unknown : unknowns(facts)) names.push_back(unknown.fact);
    for (const std::string& name : {std::string("driver"), std::string("python.version"), std::string("toolkits.nvcc"),
                                    std::string("driver.kernel.fabric_manager"), facts.packages->front().name + ".cuda",
                                    facts.unread.front().fact})
        EXPECT_TRUE(includes(names, name)) << name;
    EXPECT_FALSE(includes(names, "driver.kernel_module"));
    EXPECT_TRUE(unknowns(Facts{}).empty());
}

TEST(Fields, EveryComparedOneShowsInDiff) {
    std::vector<std::string> keys;
    add_compared_keys<Facts>(keys);
    EXPECT_TRUE(includes(keys, "driver:module"));
    const auto found = compare::differences(machine(0), machine(1));
    for (const auto& key : keys) {
        const auto is_it = [&](const Difference& one) {
            return one.key == key || (includes(std::array{"package", "variable"}, key) && one.key.starts_with(key));
        };
        EXPECT_TRUE(std::ranges::any_of(found, is_it)) << key;
    }
    EXPECT_TRUE(compare::differences(machine(0), machine(0)).empty());
}

TEST(Fields, ADifferenceGoesWithThePartThatCanExplainAFinding) {
    const auto remains = [](const std::string& key) {
        const auto left = compare::differences(compare::with_part_of(machine(0), machine(1), key), machine(1));
        return std::ranges::find(left, key, &Difference::key) != left.end();
    };
    for (const auto* key :
         {"gpus", "driver", "driver:module", "os", "os:container", "python", "toolkit", "variable:CUDA_HOME"})
        EXPECT_FALSE(remains(key)) << key;
    for (const auto* key : {"driver:cuda", "driver:kernel", "os:glibc"}) EXPECT_TRUE(remains(key)) << key;
}

TEST(Fields, FreeTextAndPathsAreRedactedAndNamesAreNot) {
    Facts facts = machine(0);
    facts.gpus->front().name = "hanako";
    facts.driver.libcuda.text = "said to hanako";
    facts.linking.plans.front().program = "/scratch/hanako/run";
    const auto shared = from_snapshot(snapshot_of(facts, Redaction("", {"hanako"}, {})));
    EXPECT_EQ(shared.gpus->front().name, "hanako");
    EXPECT_EQ(shared.driver.libcuda.text, "said to user");
    EXPECT_EQ(shared.linking.plans.front().program, "/scratch/user/run");
}

}  // namespace
}  // namespace cuwhy::testing::fields
