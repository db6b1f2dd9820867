#include "remedy/request.h"

#include "base/error.h"
#include "base/text.h"

namespace cuwhy::remedy {

Request Request::parse(std::string_view text, const catalog::Catalog& catalog) {
    text = trim(text);
    const auto head = text.substr(0, text.find_first_of("=<>!~ "));
    const auto name = normal_package_name(before(head, "["));
    Request request{.package = name == "pytorch" ? "torch" : name};
    if (const Framework framework = framework_of(name); framework != Framework::none)
        request.package = name_of(framework);
    if (const auto cuda = Version::parse_leading(after(lower(head), "cuda")))
        request.cuda = (*cuda)[0] >= 100 ? (*cuda)[0] / 10 : (*cuda)[0];

    std::vector<std::string> known{"torch", "torchvision", "torchaudio", "triton"};
    for (const std::string framework : kFrameworkNames) add_once(known, framework);
    if (!includes(known, request.package)) {
        for (const auto& row : catalog.addon_builds) add_once(known, row.package);
    }
    if (!includes(known, request.package))
        throw InputError(msg("unknown package \"{name}\". pick knows these: {known}",
                             {{"name", before(head, "[")}, {"known", join(known, ", ")}}));
    const auto range = VersionRange::parse(text.substr(head.size()));
    if (!range)
        throw InputError(msg("\"{text}\" has a malformed version. Write it as {name}==2.9.0 or \"{name}>=2.4,<2.8\"",
                             {{"text", text}, {"name", request.package}}));
    request.range = *range;
    return request;
}

}  // namespace cuwhy::remedy
