#include "compare/hostlist.h"

#include <tuple>

#include "base/error.h"
#include "base/text.h"

namespace cuwhy::compare {
namespace {

constexpr size_t kMostHosts = 100'000;
constexpr size_t kLongestHost = 255;
constexpr size_t kMostDigits = 9;
constexpr std::string_view kDigits = "0123456789";

/// A name, around its last number.
struct HostName {
    std::string_view prefix;
    std::string_view digits;
    std::string_view suffix;

    explicit HostName(std::string_view name) : prefix(name) {
        const size_t end = name.find_last_of(kDigits) + 1;
        if (end == 0) return;
        const size_t start = name.find_last_not_of(kDigits, end - 1) + 1;
        if (end - start > kMostDigits) return;
        prefix = name.substr(0, start);
        digits = name.substr(start, end - start);
        suffix = name.substr(end);
    }

    [[nodiscard]] int number() const { return to_int(digits).value_or(0); }
    [[nodiscard]] auto order() const { return std::tuple(prefix, suffix, digits.size(), digits); }
    [[nodiscard]] bool is_kin_of(const HostName& other) const {
        return !digits.empty() && !other.digits.empty() && prefix == other.prefix && suffix == other.suffix;
    }
};

std::string zero_padded(int number, size_t width) {
    const auto digits = std::to_string(number);
    return std::string(width - std::min(width, digits.size()), '0') + digits;
}

/// `001-016,020`
std::string numbers_of(const std::vector<HostName>& kin) {
    std::vector<std::string> runs;
    for (size_t first = 0, last = 0; first < kin.size(); first = ++last) {
        const size_t width = kin[first].digits.size();
        while (last + 1 < kin.size() && kin[last + 1].digits == zero_padded(kin[last].number() + 1, width)) ++last;
        runs.emplace_back(kin[first].digits);
        if (last > first) runs.back().append("-").append(kin[last].digits);
    }
    return join(runs, ",");
}

[[noreturn]] void refuse_range(std::string_view range) {
    throw InputError(msg("\"{text}\" is not a range like node[001-200], of at most {most} hosts",
                         {{"text", range}, {"most", std::to_string(kMostHosts)}}));
}

std::vector<std::string> numbers_in(std::string_view list, std::string_view range) {
    std::vector<std::string> numbers;
    for (const auto run : split(list, ',')) {
        const auto start = before(run, "-");
        const auto end = contains(run, "-") ? after(run, "-") : start;
        const int first = to_int(start).value_or(-1);
        const int last = to_int(end).value_or(-1);
        if (first < 0 || last < first || std::max(start.size(), end.size()) > kMostDigits ||
            numbers.size() + static_cast<size_t>(last - first) >= kMostHosts)
            refuse_range(range);
        for (int number = first; number <= last; ++number) numbers.push_back(zero_padded(number, start.size()));
    }
    return numbers;
}

/// Takes one pattern, such as `rack[1-2]n[01-16]`, off the front.
std::vector<std::string> take_hosts(std::string_view& rest, std::string_view range) {
    std::vector<std::string> hosts{""};
    while (true) {
        const auto plain = rest.substr(0, rest.find_first_of("[], \n"));
        rest.remove_prefix(plain.size());
        if (hosts.back().size() + plain.size() > kLongestHost || rest.starts_with(']')) refuse_range(range);
        for (auto& host : hosts) host += plain;
        if (!rest.starts_with('[')) return hosts;

        const auto numbers = numbers_in(before(rest.substr(1), "]"), range);
        if (!contains(rest, "]") || numbers.size() > kMostHosts / hosts.size()) refuse_range(range);
        rest = after(rest, "]");
        std::vector<std::string> longer;
        for (const auto& host : hosts) {
            for (const auto& number : numbers) longer.push_back(host + number);
        }
        hosts = std::move(longer);
    }
}

}  // namespace

void sort_hosts(std::vector<std::string>& hosts) {
    std::ranges::sort(hosts, {}, [](const std::string& host) { return HostName(host).order(); });
}

std::string host_range(std::vector<std::string> hosts) {
    sort_hosts(hosts);
    std::vector<std::string> parts;
    for (auto host = hosts.begin(); host != hosts.end();) {
        const std::string& first = *host;
        std::vector kin{HostName(first)};
        while (++host != hosts.end() && HostName(*host).is_kin_of(kin.front())) kin.emplace_back(*host);
        parts.push_back(kin.size() == 1 ? first
                                        : std::string(kin.front().prefix) + "[" + numbers_of(kin) + "]" +
                                              std::string(kin.front().suffix));
    }
    return join(parts, ",");
}

std::vector<std::string> hosts_in(std::string_view range) {
    constexpr std::string_view kBetween = ", \n";
    std::vector<std::string> hosts;
    for (auto rest = trim(range, kBetween); !rest.empty(); rest = trim(rest, kBetween)) {
        append(hosts, take_hosts(rest, range));
        if (hosts.size() > kMostHosts) refuse_range(range);
    }
    if (hosts.empty()) refuse_range(range);
    return hosts;
}

}  // namespace cuwhy::compare
