#include "catalog/compatibility.h"
#include "catalog/gpu_names.h"
#include "machines.h"

namespace cuwhy::testing {
namespace {

using catalog::Fit;
using catalog::Obstacle;

Fit fit(std::string_view code, int gpu, const char* cuda = nullptr, const char* driver_cuda = nullptr) {
    const auto given = [](const char* text) { return text == nullptr ? std::nullopt : Version::parse(text); };
    return compatibility(tables(), {.targets = targets(code), .cuda = given(cuda)}, Capability{gpu},
                         {.cuda = given(driver_cuda)})
        .fit;
}

std::string capability_of(std::string_view name) {
    const auto match = match_gpu(tables(), name);
    if (match.gpu) return match.gpu->capability.text();
    return match.ambiguous ? "ambiguous" : "unknown";
}

}  // namespace

TEST(Compatibility, CubinsRunUpwardsWithinOneGeneration) {
    EXPECT_EQ(fit("sm_60", 61), Fit::native);
    EXPECT_EQ(fit("sm_80", 89), Fit::native);
    EXPECT_EQ(fit("sm_100", 107), Fit::native);
    EXPECT_EQ(fit("sm_86", 80), Fit::no);
    EXPECT_EQ(fit("sm_90", 100), Fit::no);
    EXPECT_EQ(fit("sm_100", 120), Fit::no);
}

TEST(Compatibility, Suffixes) {
    EXPECT_EQ(fit("sm_90a", 90), Fit::native);
    EXPECT_EQ(fit("sm_120a", 121), Fit::no);
    EXPECT_EQ(fit("compute_90a", 100), Fit::no);
    EXPECT_EQ(fit("sm_100f", 103), Fit::native);
    EXPECT_EQ(fit("sm_103f", 100), Fit::no);
    EXPECT_EQ(fit("compute_120f", 121), Fit::through_ptx);
    EXPECT_EQ(fit("compute_100f", 120), Fit::no);
}

TEST(Compatibility, TegraIsOutsideThePromise) {
    EXPECT_EQ(fit("sm_87", 87), Fit::native);
    EXPECT_EQ(fit("sm_80", 87, "12.6"), Fit::doubtful);
    EXPECT_EQ(fit("sm_80", 87, "13.2"), Fit::native);
    EXPECT_EQ(fit("sm_87", 89), Fit::doubtful);
    EXPECT_EQ(fit("sm_100", 101), Fit::no);
    EXPECT_EQ(fit("sm_101", 103), Fit::no);
}

TEST(Compatibility, PtxNeedsADriverThatReadsItAndLibrariesThatKnowTheGpu) {
    EXPECT_EQ(fit("compute_80", 90, "12.4", "12.4"), Fit::through_ptx);
    EXPECT_EQ(fit("compute_80", 90, "12.4", "12.2"), Fit::no);
    EXPECT_EQ(fit("compute_80", 90, "12.6", "12.5"), Fit::through_ptx);  // both have ISA 8.5
    EXPECT_EQ(fit("compute_80", 75), Fit::no);
    EXPECT_EQ(fit("sm_75 compute_37", 86, "10.2"), Fit::doubtful);
    EXPECT_EQ(fit("sm_90 compute_90", 90, "12.4", "12.0"), Fit::native);
}

TEST(Compatibility, MinorVersionsMatterOnlyBeforeCuda11) {
    EXPECT_EQ(fit("sm_75", 75, "10.2", "10.1"), Fit::no);
    EXPECT_EQ(fit("sm_75", 75, "11.8", "11.0"), Fit::native);
    EXPECT_EQ(fit("sm_75", 75, "12.1", "11.8"), Fit::no);
    EXPECT_EQ(fit("sm_75", 75, "10.2", "13.0"), Fit::native);
}

TEST(Compatibility, ForwardCompatibilityVoidsTheFloor) {
    const catalog::CompiledCode build{.targets = targets("sm_90"), .cuda = version("13.0")};
    EXPECT_EQ(compatibility(tables(), build, Capability{90}, {version("535.104.05"), version("13.0")}).fit,
              Fit::native);
}

TEST(Compatibility, CudnnHasAFloorAndNoCeiling) {
    const auto problem = [](const char* cudnn, const char* cuda, int gpu) {
        const auto verdict =
            compatibility(tables(), {.cuda = version(cuda), .cudnn = version(cudnn)}, Capability{gpu}, {});
        const auto* found = verdict.find(Obstacle::cudnn_floor);
        return found == nullptr ? std::nullopt : std::optional(found->weight);
    };
    EXPECT_EQ(problem("9.11.0", "12.6", 70), catalog::Weight::proven);
    EXPECT_EQ(problem("9.10.2.21", "12.6", 70), std::nullopt);
    EXPECT_EQ(problem("8.9.2", "11.8", 37), catalog::Weight::likely);
    EXPECT_EQ(problem("8.7.0", "11.8", 37), catalog::Weight::caveat);
    EXPECT_EQ(problem("8.7.0", "11.8", 61), std::nullopt);
    EXPECT_EQ(problem("9.19.0", "13.0", 121), std::nullopt);
    EXPECT_EQ(problem("10.0.0", "13.0", 50), std::nullopt);
}

TEST(Catalog, DriversBelongToTheBranchBelowThem) {
    EXPECT_EQ(tables().branch_of(version("581.57"))->number, 580);
    EXPECT_EQ(tables().branch_of(version("621.14"))->number, 620);
    EXPECT_EQ(tables().branch_of(version("541.10"))->number, 535);
    EXPECT_EQ(tables().branch_of(version("630.10")), nullptr);
}

TEST(GpuNames, AsPeopleAndDriversWriteThem) {
    const std::vector<std::pair<const char*, const char*>> expected{{"3090", "8.6"},
                                                                    {"gtx1060", "6.1"},
                                                                    {"rtx4070tisuper", "8.9"},
                                                                    {"1080ti", "6.1"},
                                                                    {"RTX 3090 24 GB", "8.6"},
                                                                    {"NVIDIA GeForce RTX 3050", "8.6"},
                                                                    {"RTX 3050 A Laptop GPU", "8.9"},
                                                                    {"Tesla V100-SXM2-16GB", "7.0"},
                                                                    {"v100", "7.0"},
                                                                    {"A100", "8.0"},
                                                                    {"RTX A1000", "8.6"},
                                                                    {"A10", "8.6"},
                                                                    {"T4", "7.5"},
                                                                    {"K40", "3.5"},
                                                                    {"K80", "3.7"},
                                                                    {"H100 SXM5 80GB", "9.0"},
                                                                    {"GTX TITAN", "3.5"},
                                                                    {"TITAN RTX", "7.5"},
                                                                    {"titanxp", "6.1"},
                                                                    {"GTX TITAN X", "5.2"},
                                                                    {"RTX 6000 Ada", "8.9"},
                                                                    {"RTX PRO 6000", "12.0"},
                                                                    {"Quadro RTX 6000", "7.5"},
                                                                    {"GRID A100D-4C", "8.0"},
                                                                    {"GRID V100DX-16Q", "7.0"},
                                                                    {"NVIDIA A40-8Q", "8.6"},
                                                                    {"H100XM-80C", "9.0"},
                                                                    {"A100-SXM4-40GB MIG 3g.20gb", "8.0"},
                                                                    {"Tesla V100-SXM2...", "7.0"},
                                                                    {"mx150", "6.1"},
                                                                    {"940MX", "5.0"},
                                                                    {"Jetson Nano", "5.3"},
                                                                    {"Orin Nano", "8.7"},
                                                                    {"8.6", "8.6"},
                                                                    {"sm_86", "8.6"},
                                                                    {"sm120", "12.0"},
                                                                    {"15.0", "15.0"},
                                                                    {"RTX 6000", "ambiguous"},
                                                                    {"RTX 4000", "ambiguous"},
                                                                    {"TITAN", "ambiguous"},
                                                                    {"TITAN X", "ambiguous"},
                                                                    {"GT 730", "ambiguous"},
                                                                    {"Jetson", "ambiguous"},
                                                                    {"NVIDIA GeForce ...", "unknown"},
                                                                    {"NVIDIA A10...", "unknown"},
                                                                    {"RTX A100", "unknown"},
                                                                    {"RTX 5090 Ti", "unknown"},
                                                                    {"Pascal", "unknown"},
                                                                    {"8.5", "unknown"}};
    for (const auto& [name, capability] : expected) EXPECT_EQ(capability_of(name), capability) << name;
}

TEST(GpuNames, NoOfficialNameIsTakenForAnotherGpu) {
    for (size_t index = 0; index < tables().gpus.rows().size(); index += 3) {
        const auto& model = tables().gpus.rows()[index];
        const auto found = capability_of(model.name);
        if (!model.official || found == "ambiguous" || std::ranges::none_of(model.name, is_digit)) continue;
        EXPECT_EQ(found, model.capability.text()) << model.name;
    }
}

}  // namespace cuwhy::testing
