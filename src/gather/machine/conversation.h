#pragma once

#include <optional>

#include "base/child.h"
#include "gather/machine/driver_api.h"
#include "model/machine.h"

namespace cuwhy::gather {

/// The file that this system has for it.
std::string own_library(DriverApi api);

/// The child's side of a talk with one of the driver's libraries. driver_calls.h has the lines that it sends.
class Conversation {
public:
    using Names = std::initializer_list<const char*>;

    explicit Conversation(const Child::Send& send) : send_(&send) {}

    void say(std::string_view key, std::string_view value = "") const;
    bool load(DriverApi api);

    /// Calls the first of these that the library has. Nothing if it has none.
    template <class Signature, class... Arguments>
    std::optional<int> call(Names names, Arguments... arguments) const {
        for (const char* name : names) {
            if (auto* function = find<Signature>(name)) {
                say("call", name);
                return function(arguments...);
            }
        }
        say("call", *names.begin());
        return std::nullopt;
    }

    template <class Signature, class... Arguments>
    bool succeeds(Names names, Arguments... arguments) const {
        return call<Signature>(names, arguments...) == nvidia::kSuccess;
    }

    /// For a call that must succeed. When it does not, the last lines have been sent.
    template <class Signature, class... Arguments>
    bool insists(Names names, Arguments... arguments) const {
        const auto result = call<Signature>(names, arguments...);
        if (result != nvidia::kSuccess) give_up(result);
        return result == nvidia::kSuccess;
    }

private:
    template <class Signature>
    Signature* find(const char* name) const {
        return reinterpret_cast<Signature*>(symbol(name));  // NOLINT(*-reinterpret-cast): as dlsym demands
    }
    /// From where the system keeps the driver. Null, with the reason, when it cannot be.
    static void* open_library(DriverApi api, std::string& why_not);
    [[nodiscard]] void* symbol(const char* name) const;
    void give_up(std::optional<int> result) const;

    const Child::Send* send_;
    void* library_ = nullptr;
    DriverApi api_ = DriverApi::cuda;
};

}  // namespace cuwhy::gather
