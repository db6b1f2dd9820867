#pragma once

#include <functional>
#include <map>

#include "fleet/transcript.h"
#include "model/facts.h"

namespace cuwhy::fleet {

/// Who answered, and who did not. No name is in it twice.
struct Roll {
    /// The names of each kind, in the order in which they answered.
    std::vector<std::vector<std::string>> kinds;
    std::vector<std::pair<std::string, Message>> silent;
};

/// Reads the snapshots of many nodes, and keeps only their names.
class RollCall {
public:
    /// Gives the number of a machine's kind, counting from 0. It is not asked again about a machine's twins.
    using Classifier = std::function<size_t(Facts)>;
    /// Hands on the bytes of one input, piece by piece.
    using Input = std::function<void(const std::function<void(std::string_view)>&)>;

    explicit RollCall(Classifier classify) : classify_(std::move(classify)) {}

    /// `origin` stands for a node that has neither name nor label. False when the input tells of no node.
    bool read(const std::string& origin, const Input& input);
    /// Past a limit on the whole fleet, this throws InputError, and so no such refusal ends as one node's reason.
    void add_silent(std::string name, Message why);

    [[nodiscard]] Roll finish(const std::vector<std::string>& expected) const;

private:
    struct Node {
        std::string name;
        std::string label;
        std::string origin;
        std::string uuid;
        size_t kind = 0;
    };

    void check_limits() const;
    void take(const Reply& reply, const std::string& origin);
    [[nodiscard]] std::vector<std::vector<std::string>> names_by_kind() const;

    Classifier classify_;
    /// By the hash of their likeness.
    std::map<size_t, Node> twins_;
    std::vector<Node> nodes_;
    size_t kinds_ = 0;
    std::vector<std::pair<std::string, Message>> silent_;
};

}  // namespace cuwhy::fleet
