#include "remedy/addresses.h"

#include "base/text.h"

namespace cuwhy::remedy {
namespace {

void use_pypi_mirror(std::vector<std::string>& words, const std::string& mirror) {
    const auto has = [&](const char* word) { return includes(words, word); };
    if (has("--index-url") || has("--no-index") || has("--default-index")) return;
    if (words.front() == "uv" && (has("install") || has("sync") || (has("add") && !has("--frozen")))) {
        append(words, {"--default-index", mirror});
    } else if (has("pip") && (has("install") || has("download"))) {
        append(words, {"--index-url", mirror});
    }
}

}  // namespace

void use_addresses(Fix& fix, const Preferences& preferences) {
    const auto& torch = *catalog::built_in_package("torch");
    const auto mirror = preferences.index_of(torch);
    for (auto& command : fix.commands) {
        auto& words = command.words;
        std::ranges::replace(words, std::string(kDownloadFolder), preferences.download_folder);
        if (command.kind != Command::Kind::run) continue;
        for (size_t index = 1; index < words.size(); ++index) {
            if (!words[index].starts_with(mirror)) words[index] = replace_all(words[index], torch.index, mirror);
            const bool is_channel = words[index - 1] == "--channel" || words[index - 1] == "-c";
            if (is_channel && words[index] == "conda-forge" && !preferences.conda_channel.empty())
                words[index] = preferences.conda_channel;
        }
        if (!preferences.pypi_index.empty()) use_pypi_mirror(words, preferences.pypi_index);
    }
}

}  // namespace cuwhy::remedy
