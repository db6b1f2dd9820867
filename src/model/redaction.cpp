#include "model/redaction.h"

#include <algorithm>
#include <array>

#include "base/path.h"
#include "base/text.h"

namespace cuwhy {
namespace {

constexpr std::array<std::string_view, 4> kHomes{"/home/", "/users/", "\\users\\", "\\home\\"};
/// They tell nothing of a person, and the rules read some of them.
constexpr std::array kCommonNames{
    "root",   "user",  "host", "ubuntu", "debian",  "admin",  "public",    "default", "nvidia", "cuda",      "torch",
    "python", "conda", "gpu",  "linux",  "windows", "jax",    "lib",       "usr",     "local",  "bin",       "opt",
    "pip",    "uv",    "venv", "jetson", "pytorch", "fedora", "localhost", "arch",    "home",   "tensorflow"};

bool is_word_character(char c) { return is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80; }

/// Where it stands as a whole word, in capitals or not.
std::string replace_word(std::string_view text, const std::string& word, std::string_view stand_in) {
    const auto small = lower(text);
    const auto wanted = lower(word);
    std::string result;
    size_t done = 0;
    for (auto at = small.find(wanted); at != std::string::npos; at = small.find(wanted, std::max(at + 1, done))) {
        const size_t end = at + word.size();
        if ((at > 0 && is_alphanumeric(text[at - 1])) || (end < text.size() && is_alphanumeric(text[end]))) continue;
        result.append(text.substr(done, at - done)).append(stand_in);
        done = end;
    }
    return result.append(text.substr(done));
}

/// Replaces the stretch after each `marker`, up to one of `enders`, by what `rewrite` makes of it.
template <class Rewrite>
std::string after_each(std::string_view text, std::string_view marker, std::string_view enders, Rewrite rewrite) {
    const auto small = lower(text);
    std::string result;
    size_t done = 0;
    for (auto at = small.find(marker); at != std::string::npos; at = small.find(marker, done)) {
        const size_t start = at + marker.size();
        const size_t end = std::min(text.find_first_of(enders, start), text.size());
        result.append(text.substr(done, start - done)).append(rewrite(text.substr(start, end - start)));
        done = end;
    }
    return result.append(text.substr(done));
}

/// A name on Windows can have spaces, so there it ends only where the path goes on.
std::string_view enders_after(std::string_view home) { return home.front() == '/' ? "/:;\"' ,\n" : "\\/;\"',\n"; }

std::string without_credentials(std::string_view address) {
    const auto at = address.rfind('@');
    std::string rest(at == std::string_view::npos ? address : address.substr(at + 1));
    // conda's tokens are a part of the path.
    rest = after_each(before(rest, "?"), "/t/", "/", [](std::string_view /*token*/) { return "TOKEN"; });
    return rest;
}

/// CUDA takes the start of a UUID for the whole.
std::string short_uuid(std::string_view rest) {
    constexpr size_t kKept = 8;
    constexpr size_t kWhole = 36;
    const auto digits = std::min(rest.find_first_not_of("0123456789abcdefABCDEF-"), rest.size());
    const bool is_uuid = digits > kKept && digits <= kWhole && rest[kKept] == '-';
    return is_uuid ? std::string(rest.substr(0, kKept)).append(rest.substr(digits)) : std::string(rest);
}

}  // namespace

Redaction::Redaction(std::string home, const std::vector<std::string>& users, const std::vector<std::string>& hosts)
    : home_(std::move(home)) {
    for (const auto& host : hosts) {
        add(host, "host");
        add(before(host, "."), "host");
    }
    for (const auto& user : users) add(user, "user");
    learn_from(home_);
    home_ = path::is_absolute(home_) && !path::is_top(home_) && home_ != "/root" ? path::normal(home_) : "";
}

void Redaction::add(std::string_view name, const char* stand_in) {
    // A shorter name, or a number, would be found in versions and in ordinary words.
    constexpr size_t kShortest = 3;
    const auto is_new = [&](const Name& known) { return known.text != name; };
    const bool has_letters = std::ranges::any_of(name, [](char c) { return is_word_character(c) && !is_digit(c); });
    if (name.size() >= kShortest && has_letters && !includes(kCommonNames, lower(name)) &&
        std::ranges::all_of(names_, is_new))
        names_.push_back({std::string(name), stand_in});
}

void Redaction::learn_from(std::string_view path) {
    for (const auto home : kHomes) {
        after_each(path, home, enders_after(home), [&](std::string_view name) {
            add(name, "user");
            return "";
        });
    }
}

std::string Redaction::operator()(std::string_view text) const {
    auto result = after_each(text, "://", " \"'\n", without_credentials);
    for (const auto* marker : {"gpu-", "mig-"}) result = after_each(result, marker, " ,\"'\n", short_uuid);
    if (!home_.empty())
        result = replace_word(result, home_, path::is_windows(home_) ? "C:\\Users\\user" : "/home/user");
    for (const auto home : kHomes)
        result = after_each(result, home, enders_after(home),
                            [](std::string_view name) { return name.empty() ? "" : "user"; });
    for (const auto& name : names_) result = replace_word(result, name.text, name.stand_in);
    return result;
}

}  // namespace cuwhy
