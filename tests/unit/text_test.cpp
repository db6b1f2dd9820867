#include <random>

#include "machines.h"
#include "text/byte_search.h"
#include "text/cleaner.h"
#include "text/keywords.h"
#include "text/matcher.h"
#include "text/prefixes.h"
#include "text/word_index.h"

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

TEST(FindByte, FindsAPairAtEveryPlaceOfEveryLength) {
    using text::Lanes;
    const auto is_pair = [](Lanes c, Lanes next) { return (c == 'a') & (next == 'b'); };
    const auto is_last = [](Lanes /*c*/, Lanes next) { return next == 0; };
    for (size_t size = 0; size < 70; ++size) {
        // The byte after the text must not be seen.
        const std::string longer = std::string(size, 'a') + "b";
        const auto none = std::string_view(longer).substr(0, size);
        EXPECT_EQ(text::find_byte(none, is_pair), size);
        EXPECT_EQ(text::find_byte(none, is_last), std::max<size_t>(size, 1) - 1);
        for (size_t at = 0; at + 1 < size; ++at) {
            std::string text(none);
            text[at + 1] = text.back() = 'b';
            EXPECT_EQ(text::find_byte(text, is_pair), at) << text;
        }
    }
}

TEST(Prefixes, EachFormIsTakenAndItsNearMissIsNot) {
    const std::vector<std::pair<std::string, std::string>> forms{
        {">>", ">=2.0"},
        {"[rank3]:", "[rank]:"},
        {"[default0]:", "[default0]"},
        {"[1,3]<stderr>:", "[1,3]:"},
        {"3:", "12345:"},
        {"(Trainer pid=812, ip=10.0.0.2)", "(Trainer pid=none)"},
        {"(VllmWorker TP0 pid=7)", "(see also pid=7"},
        {"ERROR 12-01 09:30:00 [core.py:515]", "ERROR 12-01 09:30:00 [core.py]"},
        {"Epoch 2: 40%|####| 1.2G/3.0G [00:12<00:18]", "Epoch 2: 40%|####|"},
        {"trainer-1 |", "trainer-1 ||"},
        {"2026-12-01T09:30:00.123Z stderr F", "2026-12-01T09:30:00"},
        {"2026-12-01T09:30:00+09:00", "2026-12-01"},
        {"Dec 1 09:30:00 node7 python[812]:", "Dec 1 09:30:00 python:"},
        {"[ 12.345678]", "[12]"},
        {"#12 3.456", "#12 3"},
        {"E", "E1"},
        {"[stderr]", "[stderr]:"},
    };
    for (const auto& [form, near_miss] : forms) {
        EXPECT_EQ(text::prefixes_of(form), form);
        EXPECT_EQ(text::prefixes_of(form + " CUDA error"), form + " ");
        EXPECT_EQ(text::prefixes_of("> " + form + " [rank1]: CUDA error"), "> " + form + " [rank1]: ");
        EXPECT_EQ(text::prefixes_of(near_miss + " CUDA error"), "");
    }
}

TEST(Prefixes, StopAtTheirLimit) {
    std::string line;
    for (int count = 0; count < 40; ++count) line += "> ";
    EXPECT_EQ(text::prefixes_of(line).size(), 2U * 32);
}

TEST(Cleaner, ReadsALineAlikeWhereverItsOdditiesStand) {
    const std::vector<std::pair<std::string, std::string>> oddities{
        {"  ", " "}, {" ██▌  █ ", " "}, {"\t", " "}, {"\x1b[31m", ""}, {"[0m", ""},
        {"**", ""},  {"&amp;", "&"},    {"é", "é"},  {"[0]", "[0]"},   {"\xe6", "\uFFFD"},
    };
    for (const auto& [written, read] : oddities) {
        for (size_t place = 1; place < 40; ++place) {
            const auto around = [&](const std::string& middle) {
                return std::string(place, 'x') + middle + std::string(40 - place, 'y');
            };
            std::string text;
            text::Cleaner().clean(around(written), [&](const text::CleanLine& line) { text += line.text; });
            EXPECT_EQ(text, around(read));
        }
    }
}

TEST(Keywords, AreWhatEveryMatchHas) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"(CUDA error: (?P<text>\w+))", "cuda error: "},
        {R"(colou?rs)", "colo\vrs"},
        {R"(a(?:long one|another)b)", "long one\tanother\va\vb"},
        {R"(first \d second|third one)", " second\tthird one\vfirst \tthird one"},
        {R"(ab(?:optional words)?c)", "ab\vc"},
        {R"(ab(?:optional words){0,2}c)", "ab\vc"},
        {R"(x[a-z\]|)]+libcuda\.so)", "libcuda.so\vx"},
        {R"(abc+de)", "abc\vde"},
        {R"(words|\d+)", ""},
        // What it does not understand has none, so that the pattern is always tried.
        {R"(\x41 long text)", ""},
        {R"(\Qa|b\E long text)", ""},
        {R"([[:alpha:]] long text)", ""},
        {R"((unclosed text)", ""},
    };
    for (const auto& [pattern, words] : cases) EXPECT_EQ(text::keywords_of(pattern), words) << pattern;
}

TEST(WordIndex, FindsAWordInAnyCaseAtEveryPlace) {
    text::WordIndex index;
    index.add("no kernel", 1);
    index.add("libcudnn", 2);
    for (size_t before = 0; before < 4; ++before) {
        for (size_t after = 0; after < 3; ++after) {
            const auto hits = index.find_all(std::string(before, '.') + "LibCuDNN" + std::string(after, '.'));
            ASSERT_EQ(hits.size(), 1U);
            EXPECT_EQ(std::pair(hits[0].row, hits[0].at), std::pair(size_t{2}, before));
        }
    }
    EXPECT_TRUE(index.find_all("ibcudnn no kerne").empty());
}

}  // namespace cuwhy::testing
