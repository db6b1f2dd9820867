// Answers questions about versions, ranges and markers, for tests/e2e/test_versions.py. One to a line, with tabs.
#include <iostream>

#include "base/text.h"
#include "model/markers.h"

namespace cuwhy {
namespace {

using Words = std::vector<std::string_view>;

std::string said(std::optional<bool> truth) { return !truth ? "None" : (*truth ? "True" : "False"); }

std::string order(const Words& question) {
    const auto one = Version::parse(question.at(1));
    const auto other = Version::parse(question.at(2));
    if (!one || !other) return "None";
    const auto result = pep440_order(*one, *other);
    return said(std::is_lt(result)) + " " + said(std::is_eq(result)) + " " + said(one->is_prerelease());
}

std::string range(const Words& question) {
    const auto conditions = VersionRange::parse(question.at(1));
    const auto version = Version::parse(question.at(2));
    if (!conditions || !version) return "None";
    return said(conditions->admits(*version)) + " " + said(conditions->names_prerelease());
}

std::string marker(const Words& question) {
    const System system{.os = {question.at(2) == "windows" ? Os::windows : Os::gnu_linux, ""},
                        .arch = {std::string(question.at(3)), ""}};
    return said(holds(question.at(1), system, Version::parse(question.at(4)), question.at(5)));
}

}  // namespace
}  // namespace cuwhy

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        const auto question = cuwhy::split(line, '\t');
        const auto answer =
            question[0] == "order" ? cuwhy::order : (question[0] == "range" ? cuwhy::range : cuwhy::marker);
        std::cout << answer(question) << '\n';
    }
}
