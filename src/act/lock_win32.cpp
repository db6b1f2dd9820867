#include "act/folders.h"
#include "base/text.h"
#include "base/win32.h"

namespace cuwhy::act {

std::shared_ptr<void> lock_folder(const std::string& folder) {
    const auto name = win32::wide("cuwhy-" + std::to_string(std::hash<std::string>{}(lower(folder))));
    auto held = std::make_shared<win32::Handle>(CreateMutexW(nullptr, FALSE, name.c_str()));
    return GetLastError() == ERROR_ALREADY_EXISTS ? nullptr : held;
}

}  // namespace cuwhy::act
