#include "remedy/request.h"

#include "base/error.h"
#include "base/text.h"

namespace cuwhy::remedy {

std::optional<Request> Request::of(const catalog::RequiredPackage& required, const catalog::Catalog& catalog) {
    Request request{catalog.package(required.name), required.range};
    if (request.package == nullptr || (!request.is_torchs() && catalog.builds_of(required.name).empty()))
        return std::nullopt;
    const auto head = lower(required.name + "[" + required.extra);
    if (const auto cuda = Version::parse_leading(after(head, "cuda")))
        request.cuda = (*cuda)[0] >= 100 ? (*cuda)[0] / 10 : (*cuda)[0];
    return request;
}

Request Request::parse(std::string_view text, const catalog::Catalog& catalog) {
    text = trim(text);
    const auto head = text.substr(0, text.find_first_of("=<>!~ "));
    const auto name = before(head, "[");
    auto request = of({normal_package_name(name), std::string(after(head, "["))}, catalog);
    if (!request) {
        std::vector<std::string> known;
        for (const auto* package : catalog.packages.all()) {
            if (of({package->name}, catalog)) known.push_back(package->name);
        }
        throw InputError(msg("unknown package \"{name}\". pick knows these: {known}",
                             {{"name", name}, {"known", join(known, ", ")}}));
    }
    const auto range = VersionRange::parse(text.substr(head.size()));
    if (!range)
        throw InputError(msg("\"{text}\" has a malformed version. Write it as {name}==2.9.0 or \"{name}>=2.4,<2.8\"",
                             {{"text", text}, {"name", request->package->name}}));
    request->range = *range;
    return *request;
}

}  // namespace cuwhy::remedy
