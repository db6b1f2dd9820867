#include "gather/site_catalog.h"

#include <list>

#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"

namespace cuwhy::gather {

catalog::Catalog load_catalog(const Host& host, const std::optional<std::string>& folder) {
    constexpr size_t kLargestTable = 1U << 20U;
    if (!folder) return catalog::Catalog();
    const auto names = host.list(*folder);
    if (names.is_unknown()) throw InputError(names.why());
    if (!names) throw InputError(msg("the catalog folder {path} does not exist", {{"path", *folder}}));

    const auto known = catalog::Catalog::file_names();
    std::list<std::string> texts;
    std::vector<catalog::TableFile> tables;
    auto wanted = *names;
    std::erase_if(wanted, [&](const std::string& name) { return !includes(known, lower(name)); });
    for (const std::string kind : {"causes", "cases", "packages", "wordings"}) {
        for (const auto& file : host.entries(path::join(*folder, kind))) {
            if (lower(file).ends_with(".toml")) wanted.push_back(kind + "/" + path::filename(file));
        }
    }
    for (const auto& name : wanted) {
        const auto path = path::join(*folder, name);
        const auto content = host.read(path);
        if (!content)
            throw InputError(content.is_absent() ? trouble_with(path, msg("it is a link to nothing")) : content.why());
        if (content->size() > kLargestTable)
            throw InputError(trouble_with(path, msg("it is over 1 MB, too large for a table of the catalog")));
        tables.push_back({lower(name), path, texts.emplace_back(decode_file(path, *content))});
    }
    if (tables.empty())
        throw InputError(msg("the catalog folder {path} has none of these files:", {{"path", *folder}}), known);
    return catalog::Catalog(tables);
}

}  // namespace cuwhy::gather
