#pragma once

#include "host/host.h"
#include "job/job.h"

namespace cuwhy::gather {

using InputReader = std::function<void(const std::string& path, const std::function<void(std::string_view)>& take)>;

/// Files, folders, and "-" for standard input, as one job. Throws InputError for a path that is not there, and when
/// nothing at all could be read.
job::Job read_job(const Host& host, const catalog::Catalog& catalog, const std::vector<std::string>& paths,
                  const InputReader& read);

}  // namespace cuwhy::gather
