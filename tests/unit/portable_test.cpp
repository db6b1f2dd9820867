#include <gtest/gtest.h>

#include "base/message.h"
#include "base/path.h"
#include "base/translation.h"
#include "report/wrap.h"

namespace cuwhy {
namespace {

using Lines = std::vector<std::string>;

TEST(WindowsPath, KeepsItsOwnSeparator) {
    EXPECT_EQ(path::join(R"(C:\ml)", "Lib/site-packages"), R"(C:\ml\Lib\site-packages)");
    EXPECT_EQ(path::join(R"(C:\ml)", "D:/data"), R"(D:\data)");
    EXPECT_EQ(path::join(R"(D:\ml)", "/data"), R"(D:\data)");
    EXPECT_EQ(path::normal("C:/a/./b/../../../c/"), R"(C:\c)");
    EXPECT_EQ(path::filename(R"(C:\a/b\c.dll)"), "c.dll");
    EXPECT_EQ(path::filename(R"(/a/b\c)"), R"(b\c)");
}

TEST(WindowsPath, EndsAtItsDriveOrShare) {
    EXPECT_EQ(path::parent(R"(C:\ml)"), R"(C:\)");
    EXPECT_EQ(path::parent(R"(C:\)"), R"(C:\)");
    EXPECT_EQ(path::normal(R"(\\lab\home\a\..\..\b)"), R"(\\lab\home\b)");
    EXPECT_TRUE(path::is_top(path::parent(R"(\\lab\home\a)")));
    EXPECT_TRUE(path::is_top(R"(\\lab\home)"));
    EXPECT_FALSE(path::is_top(R"(C:\ml)"));
}

TEST(WindowsPath, IgnoresCase) {
    EXPECT_EQ(path::below(R"(c:\ML\Torch)", R"(C:\ml)"), "Torch");
    EXPECT_TRUE(path::is_same(R"(c:\ML\)", "C:/ml"));
    EXPECT_FALSE(path::is_same("/ML", "/ml"));
}

TEST(WindowsPath, FollowsALinkToAnotherDrive) {
    const auto links = [](const std::string& step) {
        return step == R"(C:\a)" ? std::optional<std::string>(R"(D:\b)") : std::nullopt;
    };
    EXPECT_EQ(path::follow_links(R"(C:\a\c\d)", links), R"(D:\b\c\d)");
}

TEST(Wrap, BreaksWithoutSpacesButNotBeforePunctuation) {
    EXPECT_EQ(report::wrap("これは文です。次", 12, 12), (Lines{"これは", "文です。次"}));
    EXPECT_EQ(report::wrap("古いドライバー", 10, 10), (Lines{"古い", "ドライバー"}));
    EXPECT_EQ(report::wrap("请安装驱动。", 10, 10), (Lines{"请安装驱", "动。"}));
    EXPECT_EQ(report::wrap("これは「文」", 8, 8), (Lines{"これは", "「文」"}));
}

TEST(Wrap, KeepsKoreanWordsAndPathsWhole) {
    EXPECT_EQ(report::wrap("드라이버를 설치하세요", 14, 14), (Lines{"드라이버를", "설치하세요"}));
    EXPECT_EQ(report::wrap(R"(C:\ユーザー\学習。次)", 10, 10), (Lines{R"(C:\ユーザー\学習。)", "次"}));
}

TEST(Translation, ReadsPoAndFallsBackToEnglish) {
    use_translations(
        "# a \"comment\"\nmsgid \"\"\n\"{a} and \"\n\"\\\"{b}\\\"\"\nmsgstr \"{b}\\\\{a}\"\n\nmsgid \"left\"\nmsgstr "
        "\"\"\n");
    EXPECT_EQ(render(msg("{a} and \"{b}\"", {{"a", 1}, {"b", msg("left")}})), "left\\1");
    use_translations("");
    EXPECT_EQ(render(msg("{a} and \"{b}\"", {{"a", 1}, {"b", 2}})), "1 and \"2\"");
}

}  // namespace
}  // namespace cuwhy
