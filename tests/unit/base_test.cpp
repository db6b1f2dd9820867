#include "base/bytes.h"
#include "base/path.h"
#include "base/unicode.h"
#include "binary/gpu_code.h"
#include "machines.h"

namespace cuwhy::testing {

TEST(Version, ComparesFieldByField) {
    EXPECT_LT(version("2.9.1"), version("2.10.0"));
    EXPECT_LT(version("525.60.11"), version("525.60.13"));
    EXPECT_EQ(version("2.9"), version("2.9.0+cu126"));
    EXPECT_EQ(version("470.57.02").text(), "470.57.02");
    EXPECT_TRUE(version("2.6.0a0+df5bbc0.nv24.12").is_prerelease());
    EXPECT_FALSE(version("1.0.1.post2").is_prerelease());
}

TEST(Version, APartialOneIsBelowOnlyWhenAllOfItIs) {
    EXPECT_FALSE(version("525").surely_below(version("525.60.13")));
    EXPECT_TRUE(version("520").surely_below(version("525.60.13")));
}

TEST(Version, RefusesWhatIsNoVersion) {
    for (const auto* text : {"", "x", "2..1", "2.1.", "2.1 ; rm", "2.1+", "2.1+a b", "-1", "99999999999"}) {
        EXPECT_FALSE(Version::parse(text)) << text;
    }
}

TEST(VersionRange, FollowsPip) {
    const auto admits = [](const char* range, const char* text) {
        return VersionRange::parse(range).value().admits(version(text));
    };
    EXPECT_TRUE(admits(">=2.1,<3", "2.14.1"));
    EXPECT_TRUE(admits("(==1.12.1)", "1.12.1+cu102"));
    EXPECT_TRUE(admits("==2.9.*", "2.9.1"));
    EXPECT_FALSE(admits("==2.9", "2.9.1"));
    EXPECT_TRUE(admits("~=2.4.0", "2.4.1"));
    EXPECT_FALSE(admits("~=2.4.0", "2.5.0"));
    EXPECT_FALSE(admits("!=2.4.*", "2.4.1"));
}

TEST(VersionRange, ATagIsMetOnlyByItsBuild) {
    const auto range = VersionRange::parse("==2.9.0+cu126").value();
    EXPECT_FALSE(range.admits(version("2.9.0")));
    EXPECT_TRUE(range.admits_some_build_of(version("2.9.0")));
    EXPECT_FALSE(range.admits_some_build_of(version("2.9.0.post1")));
    EXPECT_EQ(version("2.9.0.dev20260101+cu126").release().full_text(), "2.9.0");
}

TEST(Unicode, OutsideTextCannotSteerATerminal) {
    EXPECT_EQ(printable("a\x1b[0m\n"), "a\\x1b[0m\\x0a");
    EXPECT_EQ(printable("\xC2\x9B \x93\xFA"), "\\xc2\\x9b \\x93\\xfa");
    EXPECT_EQ(printable("日本語"), "日本語");
    EXPECT_EQ(display_width("a日本"), 5U);
}

TEST(Unicode, ReadsUtf16WithSurrogates) {
    EXPECT_EQ(decode_text(std::string("\xFF\xFE\x61\0\xE5\x65\x3D\xD8\0\xDE", 10)), "a日😀");
}

TEST(Unicode, ReplacesBadBytesAndKeepsTheAsciiAfterThem) {
    EXPECT_EQ(decode_file("a", "\xEF\xBB\xBFx\xE6y\xFFz\xE6\x97"), "x�y�z�");
    EXPECT_EQ(decode_file("a", std::string("\xFE\xFF\xD8\x3D\0x\xDE\0\xD8\x3D", 10)), "�x��");
    EXPECT_EQ(decode_text("/home/jos\xE9"), "/home/jos\xE9");
}

TEST(Path, NeverClimbsAboveTheTop) {
    EXPECT_EQ(path::normal("/a/./b//../../../c"), "/c");
    EXPECT_EQ(path::normal("../a/.."), "..");
    EXPECT_FALSE(path::is_inside("/ab/c", "/a"));
}

TEST(Bytes, ASizeThatWrapsAroundIsDamage) {
    MemorySource source("12345678");
    EXPECT_THROW(source.read({4, UINT64_MAX - 2}), Damaged);
    EXPECT_THROW(static_cast<void>(Bytes(std::string_view("123")).u32(0)), Damaged);
}

TEST(Finder, FindsAMatchAcrossBlocks) {
    MemorySource source(std::string(65534, '.').append("needle..needle"));
    Finder finder(source, {0, source.size()}, "needle");
    EXPECT_EQ(finder.next(0), 65534U);
    EXPECT_EQ(finder.next(65535), 65542U);
    EXPECT_FALSE(finder.next(65543));
}

TEST(Pe, ContainersAreFollowedByPadding) {
    std::string file(1024, '\0');
    const auto put = [&](size_t at, std::string_view bytes) { file.replace(at, bytes.size(), bytes); };
    put(0, "MZ");
    file[60] = 64;
    put(64, "PE");
    file[70] = 1;
    put(88, ".nv_fatb");
    file[97] = 1;   // 256 bytes in memory
    file[105] = 2;  // 512 in the file
    file[109] = 2;  // at 512
    for (const size_t at : {512U, 608U}) {
        put(at, binary::kContainerMagic);
        file[at + 8] = 72;
        file[at + 16] = 2;
        file[at + 20] = 64;
        file[at + 24] = 8;
        file[at + 44] = 86;
    }
    MemorySource source(file);
    const auto containers = binary::read_gpu_code(source, binary::Depth::sections);
    ASSERT_EQ(containers.size(), 2U);
    EXPECT_EQ(containers[1].images.at(0).architecture, 86U);
}

TEST(Shell, QuotesForWindows) {
    const Command command{Command::Kind::run, {"C:\\My Env\\python.exe", "install", "numpy<2"}};
    EXPECT_EQ(report::command_line(command, report::Shell::powershell), "& 'C:\\My Env\\python.exe' install 'numpy<2'");
    EXPECT_EQ(report::command_line(command, report::Shell::cmd), "\"C:\\My Env\\python.exe\" install \"numpy<2\"");
}

}  // namespace cuwhy::testing
