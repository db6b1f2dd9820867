#include "remedy/request.h"

#include "base/error.h"
#include "base/text.h"

namespace cuwhy::remedy {

std::optional<Request> Request::of(const catalog::RequiredPackage& required, const catalog::Catalog& catalog) {
    Request request{catalog.package(required.name), required.range};
    if (request.package == nullptr || (!request.is_torchs() && catalog.builds_of(required.name).empty()))
        return std::nullopt;
    // `tool-cuda12x`, `tool-cu126`, `tool[cuda12]` or `tool[cu12]`
    const auto head = replace_all(lower(required.name + "[" + required.extra), "cuda", "cu");
    const auto digits = head.find_first_of("0123456789");
    if (contains(required.name, "-cu1") &&
        std::ranges::count(catalog.builds_of(required.name), required.name, &catalog::Build::distribution) > 0)
        request.distribution = required.name;
    if (const auto cuda = digits != std::string::npos && head.substr(0, digits).ends_with("cu")
                              ? Version::parse_leading(head.substr(digits))
                              : std::nullopt)
        request.cuda = (*cuda)[0] >= 100 ? (*cuda)[0] / 10 : (*cuda)[0];
    return request;
}

std::vector<std::string> known_packages(const catalog::Catalog& catalog) {
    std::vector<std::string> known;
    for (const auto* package : catalog.packages.all()) {
        if (Request::of({package->runs_on.empty() ? package->name : package->runs_on}, catalog))
            known.push_back(package->name);
    }
    return known;
}

Request Request::parse(std::string_view text, const catalog::Catalog& catalog) {
    text = trim(text);
    const auto head = text.substr(0, text.find_first_of("=<>!~ "));
    const auto name = before(head, "[");
    auto request = of({normal_package_name(name), std::string(after(head, "["))}, catalog);
    const auto range = VersionRange::parse(text.substr(head.size()));
    if (!range && (request || catalog::plain_package_name(name)))
        throw InputError(msg("\"{text}\" has a malformed version. Write it as {name}==2.9.0 or \"{name}>=2.4,<2.8\"",
                             {{"text", text}, {"name", request ? request->package->name : std::string(name)}}));
    if (!request || !range)
        throw InputError(msg("unknown package \"{name}\". pick knows these: {known}",
                             {{"name", name}, {"known", join(known_packages(catalog), ", ")}}));
    request->range = *range;
    return *request;
}

}  // namespace cuwhy::remedy
