// This program links only the engine and the report, as a browser's build does.

#include "engine/engine.h"

#include <gtest/gtest.h>

#include <cerrno>

#include "base/error.h"
#include "base/text.h"
#include "report/report.h"

#ifdef __linux__
#include <pthread.h>

namespace {
int threads_wanted = 0;
}

/// No thread can be started here, and each try is counted.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t* /*thread*/, const pthread_attr_t* /*attributes*/, void* (* /*start*/)(void*),
                              void* /*argument*/) noexcept {
    ++threads_wanted;
    return EAGAIN;
}
#endif

namespace cuwhy::engine {
namespace {

using Strings = std::vector<std::string>;
using Contents = std::map<std::string, std::string>;

constexpr std::string_view kOutOfMemory = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n";

const catalog::Catalog& built_in() {
    static const catalog::Catalog catalog;
    return catalog;
}

Terms on_linux(Strings gpus, Strings ignored = {}) {
    return Terms(built_in(), {std::move(gpus), "580.65.06", "3.12", "linux", "x86_64"}, {}, std::move(ignored));
}

Strings errors_in(const Report& report) {
    Strings causes;
    for (const auto& finding : report.findings) {
        if (finding.severity == Severity::error) causes.push_back(finding.cause);
    }
    return causes;
}

Report lint_of(const Contents& contents, const Terms& terms) {
    return lint(project::read_project(project::FilesInMemory(contents)), terms);
}

TEST(Engine, ExplainsATextAsTextAndAsJson) {
    const auto report = explain(kOutOfMemory, Terms(built_in()));
    EXPECT_EQ(errors_in(report), Strings{"out-of-memory"});
    EXPECT_TRUE(report::as_text(report, {}).starts_with("error[out-of-memory]"));
    EXPECT_TRUE(contains(report::as_json(report, {}), R"("cause": "out-of-memory")"));
}

TEST(Engine, DropsWhatIsIgnored) {
    EXPECT_EQ(errors_in(explain(kOutOfMemory, on_linux({"4090"}, {"out-of-memory"}))), Strings{});
}

TEST(Engine, RefusesBadInput) {
    EXPECT_THROW(on_linux({"4090"}, {"out-of-memry"}), InputError);
    EXPECT_THROW(on_linux({"no such card"}), InputError);
    EXPECT_THROW(explain(std::string("\x89PNG\r\n\x1a\n") + std::string(99, '\0'), Terms(built_in())), InputError);
    EXPECT_THROW(requests_in({}, Terms(built_in())), InputError);
    EXPECT_THROW(lint_of({}, Terms(built_in())), InputError);
    EXPECT_THROW(lint_of({{"requirements.txt", "-r ./requirements.txt\n"}}, Terms(built_in())), InputError);
}

#ifdef __linux__
TEST(Engine, ReadsALongLogWithNoThread) {
    constexpr size_t kLines = 100'000;
    std::string log;
    for (size_t step = 0; step < kLines; ++step) log += "step " + std::to_string(step) + " on cuda:0, loss 0.25\n";
    log += kOutOfMemory;
    const Terms terms(built_in());
    const auto report = explain(log, terms);
    ASSERT_EQ(errors_in(report), Strings{"out-of-memory"});
    EXPECT_EQ(report.findings.front().line, kLines + 1);
    EXPECT_EQ(threads_wanted, 0);

    // A caller that allows threads, and gets none, has the same answer.
    text::TextReader reader(built_in(), true, text::kThreads);
    reader.feed(log);
    EXPECT_EQ(report::as_json(explain(reader.finish(), terms), {}), report::as_json(report, {}));
    EXPECT_GT(std::exchange(threads_wanted, 0), 0);
}
#endif

TEST(Engine, PicksFromSuppositionsAlone) {
    const auto terms = on_linux({"GTX 1060"});
    const auto report = pick(requests_in({"torch==2.8.0"}, terms), terms);
    const auto& chosen = std::get<PickAnswer>(report.answer).pick;
    ASSERT_TRUE(chosen);
    EXPECT_EQ(chosen->install.at(0), (Install{"torch", "2.8.0", "cu126"}));
    EXPECT_TRUE(contains(report::as_text(report, {}), "https://download.pytorch.org/whl/cu126"));
}

TEST(Engine, LintsFilesInMemory) {
    const Contents contents{{"app/requirements.txt", "-r ../common/pins.txt\n"}, {"common/pins.txt", "torch==2.4.1\n"}};
    EXPECT_EQ(errors_in(lint_of(contents, on_linux({"4090"}))), Strings{});
    const auto report = lint_of(contents, on_linux({"5090"}));
    ASSERT_EQ(errors_in(report), Strings{"gpu-newer-than-build"});
    EXPECT_EQ(report.findings.front().location, (Location{"common/pins.txt", 1}));
}

TEST(Engine, TakesAProjectsSettingsWhereTheTermsAreSilent) {
    const Contents contents{
        {"pyproject.toml", "[project]\nname = 'a'\ndependencies = ['torch==2.4.1']\n[tool.cuwhy]\ngpus = ['5090']\n"}};
    EXPECT_EQ(errors_in(lint_of(contents, on_linux({}))), Strings{"gpu-newer-than-build"});
    EXPECT_EQ(errors_in(lint_of(contents, on_linux({"4090"}))), Strings{});
}

}  // namespace
}  // namespace cuwhy::engine
