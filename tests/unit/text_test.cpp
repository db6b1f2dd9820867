#include <random>

#include "gather/text/keywords.h"
#include "gather/text/signatures.h"
#include "machines.h"

namespace cuwhy::testing {

TEST(FindInAnyCase, AgreesWithAPlainSearch) {
    std::mt19937 dice(1);
    const auto letters = [&](std::string_view alphabet, size_t most) {
        std::string text(1 + dice() % most, ' ');
        for (char& c : text) c = alphabet[dice() % alphabet.size()];
        return text;
    };
    for (int round = 0; round < 5000; ++round) {
        const auto text = letters("aAbB[\xE1", 40);
        const auto word = letters("ab{", 4);
        const size_t from = dice() % 45;
        ASSERT_EQ(find_in_any_case(text, word, from), lower(text).find(word, from)) << word << " in " << text;
    }
    const std::string long_word = std::string(300, 'a') + "b";
    EXPECT_EQ(find_in_any_case(std::string(500, 'A') + "B", long_word), 200U);
}

TEST(Keywords, AreWhatEveryMatchHas) {
    using Words = std::vector<std::string>;
    const std::vector<std::pair<std::string, Words>> cases{
        {R"(CUDA error: (?P<text>\w+))", {"cuda error: "}},
        {R"(colou?rs)", {"colo"}},
        {R"(a(?:long one|another)b)", {"long one", "another"}},
        {R"(ab(?:optional words)?c)", {"ab"}},
        {R"(ab(?:optional words){0,2}c)", {"ab"}},
        {R"(x[a-z\]|)]+libcuda\.so)", {"libcuda.so"}},
        {R"(abc+de)", {"abc"}},
        {R"(words|\d+)", {}},
        // What it does not understand has none, so that the pattern is always tried.
        {R"(\x41 long text)", {}},
        {R"(\Qa|b\E long text)", {}},
        {R"([[:alpha:]] long text)", {}},
        {R"((unclosed text)", {}},
    };
    for (const auto& [pattern, words] : cases) EXPECT_EQ(gather::keywords_of(pattern), words) << pattern;
}

TEST(Signatures, TheBuiltInOnesCompileAloneAndTogether) {
    const catalog::Catalog built_in;
    gather::Signatures signatures(built_in.signatures);
    EXPECT_TRUE(signatures.places(std::string(100'000, '~')).empty());
    for (size_t row = 0; row < built_in.signatures.rows().size(); ++row)
        EXPECT_FALSE(signatures.find("~", {row, 0, 1})) << row;
}

}  // namespace cuwhy::testing
