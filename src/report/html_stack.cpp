#include <array>

#include "base/text.h"
#include "report/html_parts.h"

namespace cuwhy::report {
namespace {

/// From the worst.
enum class Harm : uint8_t { broken, doubtful, warned, ignored };

struct DrawnFault {
    StackFault place;
    Harm harm = Harm::ignored;
};

/// A state is told by a sign and a word. Its colour only repeats them.
struct Badge {
    std::string classes;
    std::string sign;
    Message word;
};

Message name_of_layer(Layer layer) {
    return std::array{msg("GPU"), msg("Driver"), msg("CUDA libraries"), msg("Framework"), msg("Extensions")}.at(
        static_cast<size_t>(layer));
}

Badge badge_of(const DrawnFault& fault) {
    if (fault.harm == Harm::ignored) return {"unsure", "?", msg("ignored")};
    if (fault.harm == Harm::warned) return {"caution", "!", msg("warning")};
    if (fault.harm == Harm::doubtful) return {"caution", "!", msg("in doubt")};
    return {"bad", "✕", fault.place.lower == fault.place.upper ? msg("broken") : msg("does not fit")};
}

Badge badge_of(const StackLayer& layer, const std::vector<DrawnFault>& faults) {
    for (const auto& fault : faults) {
        if (fault.place.lower == layer.layer || fault.place.upper == layer.layer) return badge_of(fault);
    }
    if (layer.state == StackLayer::State::sound) return {"good", "✓", msg("ok")};
    if (layer.state == StackLayer::State::absent) return {"unsure", "–", msg("none found")};
    return {"unsure", "?", msg("not checked")};
}

/// The worst first. Of the candidates for one symptom, only the likeliest is drawn.
std::vector<DrawnFault> drawn_faults(const StackPicture& picture, const std::vector<Finding>& findings) {
    const auto first_candidate = std::ranges::find_if(findings, &Finding::is_candidate);
    std::vector<DrawnFault> faults;
    for (const auto& place : picture.faults) {
        const auto finding = std::ranges::find(findings, place.cause, &Finding::cause);
        if (finding == findings.end()) {
            faults.push_back({place, Harm::ignored});
        } else if (finding->severity != Severity::error) {
            faults.push_back({place, Harm::warned});
        } else if (!finding->is_candidate() || finding == first_candidate) {
            faults.push_back({place, finding->certainty == Certainty::possible ? Harm::doubtful : Harm::broken});
        }
    }
    std::ranges::stable_sort(faults, {}, &DrawnFault::harm);
    return faults;
}

/// The GPU is at the bottom. A layer takes two rows of the grid, so that a link can start at its middle.
std::string row_at_middle_of(Layer layer) {
    return std::to_string(2 * (static_cast<int>(Layer::extensions) - static_cast<int>(layer) + 1));
}

std::string layer_box(const StackLayer& layer, const Badge& badge, const Style& style) {
    auto content = element("b", "", html_text(name_of_layer(layer.layer), style)) +
                   element("span", "badge", badge.sign + " " + html_text(badge.word, style));
    for (const auto& line : layer.contents) content += element("p", "", html_text(line, style));
    return element("div", "layer " + badge.classes, content);
}

/// A bracket beside the stack for each pair of layers that do not fit.
std::string link_brackets(const std::vector<DrawnFault>& faults) {
    std::vector<std::pair<Layer, Layer>> drawn;
    std::string result;
    for (const auto& fault : faults) {
        const std::pair ends(fault.place.lower, fault.place.upper);
        if (ends.first == ends.second || fault.harm == Harm::ignored || includes(drawn, ends)) continue;
        drawn.push_back(ends);
        const auto badge = badge_of(fault);
        result += element("div", "link " + badge.classes, element("i", "", badge.sign),
                          "aria-hidden=\"true\" style=\"grid-area:" + row_at_middle_of(ends.second) + "/2/" +
                              row_at_middle_of(ends.first) + "/" + std::to_string(drawn.size() + 2) + "\"");
    }
    return result;
}

std::string fault_captions(const std::vector<DrawnFault>& faults, const Style& style) {
    std::vector<std::string> captions;
    for (const auto& fault : faults) {
        const auto badge = badge_of(fault);
        auto ends = html_text(name_of_layer(fault.place.upper), style);
        if (fault.place.lower != fault.place.upper) ends += " ↔ " + html_text(name_of_layer(fault.place.lower), style);
        add_once(captions, element("li", badge.classes,
                                   element("b", "", badge.sign + " " + ends) + " " +
                                       element("code", "", html_text(fault.place.cause))));
    }
    return captions.empty() ? "" : element("ul", "faults", join(captions, ""));
}

}  // namespace

std::string stack_figure(const StackPicture& picture, const std::vector<Finding>& findings, const Style& style) {
    const auto faults = drawn_faults(picture, findings);
    const auto says_nothing = [](const StackLayer& layer) {
        return layer.contents.empty() && layer.state == StackLayer::State::unconfirmed;
    };
    if (faults.empty() && std::ranges::all_of(picture.layers, says_nothing)) return "";
    std::string boxes;
    for (const auto& layer : picture.layers) boxes.insert(0, layer_box(layer, badge_of(layer, faults), style));
    return element("figure", "card stack",
                   element("figcaption", "", html_text(msg("The stack, from the GPU up"), style)) +
                       element("div", "layers", boxes + link_brackets(faults)) + fault_captions(faults, style));
}

}  // namespace cuwhy::report
