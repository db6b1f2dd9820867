#include "diagnose/commands.h"

#include "base/text.h"

namespace cuwhy::diagnose {

std::vector<std::string> pip_words(Installer installer, const std::string& python, const std::string& verb) {
    const std::string executable = python.empty() ? "python" : python;
    if (installer == Installer::uv) return {"uv", "pip", verb, "--python", executable};
    return {executable, "-m", "pip", verb};
}

std::vector<std::string> index_words(Installer installer, const std::string& address) {
    // For uv, --index-url loses to any index in its variables or settings.
    return {installer == Installer::uv ? "--index" : "--index-url", address};
}

std::vector<Command> create_with_conda(const std::string& tool, const std::string& folder,
                                       std::vector<std::string> packages) {
    auto create = Command::of({tool, "create", "--yes", "--prefix", folder});
    append(create.words, std::move(packages));
    // Some of its kind refuse a folder that is there, even an empty one.
    return {{Command::Kind::make_folder, {folder}}, Command::of({"rmdir", folder}), create};
}

Command as_root(std::vector<std::string> words) {
    words.insert(words.begin(), "sudo");
    return Command::of(std::move(words));
}

Fix show_only(const std::vector<std::string>& devices, Message summary) {
    return {.summary = std::move(summary),
            .commands = {{Command::Kind::set, {"CUDA_VISIBLE_DEVICES", join(devices, ",")}}},
            .remarks = {msg("This lasts until the shell is closed. To keep it, add the line to your start-up file.")}};
}

}  // namespace cuwhy::diagnose
