#include "model/yaml.h"

#include <yaml-cpp/eventhandler.h>

#include <sstream>

namespace cuwhy {
namespace {

/// Measures a document before it is built: its nesting, and its size with each alias written out.
class YamlMeasure : public YAML::EventHandler {
public:
    explicit YamlMeasure(std::string file) : place_{std::move(file), 1} {}

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, "", anchor, ""); }
    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& value) override {
        add(mark, sizes_[anchor] = 1 + value.size());
    }
    /// An alias inside its own anchor has no end.
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add(mark, sizes_.contains(anchor) ? sizes_[anchor] : kLargest);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open_.emplace_back(anchor, total_);
        add(mark, 1);
        limit_nesting(place_, open_.size());
    }
    void OnSequenceEnd() override {
        sizes_[open_.back().first] = total_ - open_.back().second;
        open_.pop_back();
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        OnSequenceStart(mark, tag, anchor, style);
    }
    void OnMapEnd() override { OnSequenceEnd(); }

private:
    static constexpr size_t kLargest = 2U << 20U;

    void add(const YAML::Mark& mark, size_t size) {
        place_.line = mark.line + 1;
        total_ += size;
        if (total_ > kLargest) throw_syntax_error(place_, msg("with its aliases written out, it is over 2 MB"));
    }

    Location place_;
    size_t total_ = 0;
    std::map<YAML::anchor_t, size_t> sizes_;
    /// Each list or map that has not ended, with the total before it.
    std::vector<std::pair<YAML::anchor_t, size_t>> open_;
};

}  // namespace

YAML::Node parse_yaml(const std::string& file, const std::string& text) {
    std::istringstream stream(text);
    YamlMeasure measure(file);
    try {
        YAML::Parser(stream).HandleNextDocument(measure);
        return YAML::Load(text);
    } catch (const YAML::Exception& error) {
        throw_syntax_error({file, error.mark.line + 1}, verbatim(error.msg));
    }
}

}  // namespace cuwhy
