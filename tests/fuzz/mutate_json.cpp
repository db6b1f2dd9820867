#include <nlohmann/json.hpp>
#include <random>

#include "fuzz.h"
#include "model/json.h"

namespace cuwhy::fuzz {
namespace {

void collect_values(Json& json, std::vector<Json*>& values) {
    values.push_back(&json);
    if (!json.is_structured()) return;
    for (auto& value : json) collect_values(value, values);
}

void change_value(Json& value, std::minstd_rand& chance) {
    constexpr std::array kNumbers{0, 1, -1, 2, 3, 100, 803, 999, 100'000'000, -100'000'000};
    if (value.is_boolean()) {
        value = value != true;
    } else if (value.is_number()) {
        value = chance() % 2 == 0 ? kNumbers.at(chance() % kNumbers.size()) : static_cast<int>(chance() % 128);
    } else if (value.is_string()) {
        value = chance() % 4 == 0 ? "" : mutate_bytes(value.get<std::string>());
    } else if (value.is_array() && !value.empty()) {
        value.push_back(Json(value[chance() % value.size()]));
    } else {
        value = Json::array();
    }
}

}  // namespace

std::string mutate_json(const std::string& input, unsigned seed) {
    auto json = Json::parse(input, nullptr, false);
    if (!json.is_object()) return mutate_bytes(input);
    std::vector<Json*> values;
    // The rest is the report, which is not read.
    collect_values(json[json.contains("replay") ? "replay" : "facts"], values);
    std::minstd_rand chance(seed);
    Json& value = *values[chance() % values.size()];
    const Json& other = *values[chance() % values.size()];
    switch (chance() % 8) {
        case 0: value = nullptr; break;
        case 1: value.clear(); break;
        case 2: value = value.type() == other.type() ? other : Json(); break;
        default: change_value(value, chance);
    }
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace cuwhy::fuzz
