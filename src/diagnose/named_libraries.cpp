#include "diagnose/named_libraries.h"

#include "base/text.h"
#include "catalog/library_wheels.h"
#include "diagnose/context.h"

namespace cuwhy::diagnose {
namespace {

using catalog::CudaLibrary;

std::vector<std::string> files_called_missing(const resolve::Situation& situation) {
    std::vector<std::string> files;
    for (const auto& symptom : situation.symptoms) {
        const auto file = symptom.id == "missing-library" ? symptom.value("library") : "";
        // The driver's libraries, and TensorRT where it is optional, have causes of their own.
        const bool elsewhere = file == "libcuda.so.1" || file.starts_with("libnvidia-") || contains(file, "nvcuvid") ||
                               contains(file, "nvoptix") ||
                               (contains(file, "nvinfer") && situation.saw("harmless-tensorrt") != nullptr);
        if (!file.empty() && !elsewhere) add_once(files, file);
    }
    // cuDNN names itself first, when it is a link without a number that it cannot open.
    for (const char* link : {"libcuda.so", "libnvrtc.so"}) {
        if (includes(files, link)) return {link};
    }
    return files;
}

/// Nothing where its name does not depend on the release.
std::optional<bool> release_has(const catalog::CudaRelease& release, const std::string& file) {
    const auto library = catalog::identify(file);
    const auto soname = Version::parse_plain(library.soname);
    if (!soname) return std::nullopt;
    if (library.part == "cupti" || library.part == "npp" || contains(file, "-builtins"))
        return release.version.starts_with(*soname);
    const auto own = release.sonames.find(library.part);
    if (own == release.sonames.end()) return library.part == "nvjitlink" ? std::optional(false) : std::nullopt;
    return Version::parse_plain(own->second) == soname;
}

/// None where the names say nothing. A name that fits none of those left is passed over.
std::vector<Version> releases_with(const std::vector<std::string>& files, const catalog::Catalog& catalog) {
    std::vector<Version> left;
    for (const auto& file : files) {
        std::vector<Version> fitting;
        for (const auto& release : catalog.cuda_releases) {
            if (release_has(release, file).value_or(false) && (left.empty() || includes(left, release.version)))
                fitting.push_back(release.version);
        }
        if (!fitting.empty()) left = std::move(fitting);
    }
    return left;
}

/// The last TensorFlow that the text can mean, where it shows one and something that narrows it down.
const catalog::Build* tensorflow_meant(const std::vector<Version>& releases, const std::optional<Version>& cudnn,
                                       const resolve::Situation& situation) {
    const Package* there = package_like(situation, "tensorflow");
    if (there == nullptr || (!there->version && releases.empty() && !cudnn)) return nullptr;
    const catalog::Build* found = nullptr;
    for (const auto& row : situation.catalog.packages.builds_on("tensorflow", situation.platform())) {
        if (!row.cuda || row.platform != situation.platform() ||
            (!releases.empty() && !includes(releases, *row.cuda)) ||
            (cudnn && row.cudnn.value_or(Version{})[0] != (*cudnn)[0]))
            continue;
        // Those that can bring their libraries no longer name the ones that they miss.
        if (!there->version && !row.extra.empty() && found != nullptr) break;
        found = &row;
        if (there->version && row.version.series() == there->version->series()) break;
    }
    return found;
}

std::optional<Version> likeliest_of(std::vector<Version> releases, const resolve::Situation& situation) {
    const auto narrow = [&](const auto& fits) {
        if (std::ranges::any_of(releases, fits)) std::erase_if(releases, std::not_fn(fits));
    };
    for (const auto& toolkit : situation.facts.toolkits)
        narrow([&](const Version& release) { return toolkit.version.is(release); });
    narrow([&](const Version& release) { return release == situation.build.cuda; });
    narrow([&](const Version& release) { return release <= situation.driver.cuda; });
    // cuFFT and others keep their names from one major release to the next, and the newest is still rare.
    narrow([&](const Version& release) { return release[0] < situation.catalog.cuda_releases.back().version[0]; });
    return releases.empty() ? std::nullopt : std::optional(releases.back());
}

bool is_through_ctranslate2(const resolve::Situation& situation) {
    return std::ranges::any_of(situation.symptoms, [](const Symptom& symptom) {
        return symptom.extension == "ctranslate2" || symptom.is_from("ctranslate2") ||
               symptom.is_from("faster-whisper") || symptom.is_from("whisperx");
    });
}

void find_wheels(NamedLibraries& named, const resolve::Situation& situation) {
    constexpr int kUsualCuda = 12;
    named.wheels_cuda = named.cuda.value_or(situation.build.cuda.value_or(Version{kUsualCuda}))[0];
    std::vector<CudaLibrary> libraries;
    const auto add = [&](CudaLibrary library) {
        if (std::ranges::count(libraries, library.part, &CudaLibrary::part) == 0)
            libraries.push_back(std::move(library));
    };
    for (const auto& file : named.files) add(catalog::identify(file));
    if (named.cudnn && !named.are_torchs) {
        add({"cudnn", named.cudnn->first(1).text()});
        add({"cublas", std::to_string(named.wheels_cuda)});
    }
    const auto is_llamas = [](const Symptom& symptom) { return symptom.is_from("llama-cpp-python"); };
    if (named.cuda && std::ranges::any_of(situation.symptoms, is_llamas))
        add({"cublas", std::to_string(named.wheels_cuda)});
    const auto has_wheel = [&](const CudaLibrary& library) {
        return catalog::LibraryWheel::with(library, named.wheels_cuda).has_value();
    };
    if (named.cudnn.value_or(Version{8}) >= Version{8} && std::ranges::all_of(libraries, has_wheel))
        named.in_wheels = std::move(libraries);
}

}  // namespace

NamedLibraries NamedLibraries::in(const resolve::Situation& situation) {
    NamedLibraries named{.files = files_called_missing(situation)};
    for (const auto& file : named.files) {
        const auto library = catalog::identify(file);
        if (library.part == "cudnn" && !named.cudnn) named.cudnn = Version::parse_plain(before(library.soname, "."));
    }
    // cuDNN 9 loads its parts by itself, and says this when it finds none.
    const auto lacks_a_part = [](const Symptom& symptom) {
        return contains(symptom.text, "Cannot load symbol cudnn") ||
               contains(symptom.text, "SUBLIBRARY_LOADING_FAILED");
    };
    if (!named.cudnn && std::ranges::any_of(situation.symptoms, lacks_a_part)) named.cudnn = Version{9};
    const auto releases = releases_with(named.files, situation.catalog);
    named.cuda = likeliest_of(releases, situation);
    if (const auto* tensorflow = tensorflow_meant(releases, named.cudnn, situation)) {
        named.cuda = tensorflow->cuda;
        named.cudnn = tensorflow->cudnn;
    } else if (!named.cudnn && named.cuda >= Version{11} && is_through_ctranslate2(situation)) {
        named.cudnn = Version{named.cuda >= Version{12} ? 9 : 8};
    }
    named.are_torchs = std::ranges::any_of(situation.symptoms, [](const Symptom& symptom) {
        return symptom.id == "torch-import-failed" ||
               (symptom.id == "missing-library" && symptom.value("printed_by") == "pytorch");
    });
    find_wheels(named, situation);
    return named;
}

}  // namespace cuwhy::diagnose
