#pragma once

#include "diagnose/cause.h"
#include "model/answers.h"
#include "remedy/change.h"

namespace cuwhy::remedy {

/// `torch`, `torchvision==0.20.1`, `torch>=2.1,<2.5`, `torch==2.9.0+cu126`
struct Request {
    /// Throws InputError for an unknown package or a malformed version.
    static Request parse(std::string_view text);

    std::string package;
    VersionRange range;
};

struct Pick {
    PickAnswer answer;
    diagnose::Findings findings;
};

/// The best build for this machine, with the companions that were asked for or are installed.
Pick pick(const std::vector<Request>& requests, const Situation& situation, const Preferences& preferences);

}  // namespace cuwhy::remedy
