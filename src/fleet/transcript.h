#pragma once

#include <functional>
#include <map>
#include <vector>

#include "fleet/launchers.h"
#include "model/json_scan.h"

namespace cuwhy::fleet {

/// Throws InputError past the limit on nodes and tasks.
void limit_nodes(size_t count);

/// What one node printed.
struct Reply {
    /// Empty where the launcher gave none.
    std::string label;
    size_t line = 0;
    /// Whole or not. Empty when the node gave none.
    std::string snapshot;
    /// What it, or its launcher, said instead.
    std::string words;
    bool is_too_long = false;
};

/// Sorts the lines of one input by node, and joins each snapshot's pieces. It holds only those that are unfinished.
class Transcript {
public:
    static constexpr size_t kLongestSnapshot = 1U << 20U;

    explicit Transcript(std::function<void(const Reply&)> handler) : handler_(std::move(handler)) {}

    void add_line(std::string_view line, size_t number);
    void finish();

private:
    /// With the number of its users. Under srun every node may be half-way at once, and most pieces are the same.
    using Pieces = std::map<std::string, size_t, std::less<>>;

    struct Speaker {
        std::string label;
        /// Set when a launcher has named it as a node: a banner's "Warning: " looks like a label too.
        std::string host;
        std::string words;
        bool has_replied = false;
        /// The words are from one of Ansible's results.
        bool has_result = false;

        std::vector<Pieces::iterator> pieces;
        size_t length = 0;
        size_t first_line = 0;
        JsonExtent extent;
    };

    Speaker& speaker(std::string_view label);
    void add_plain_line(std::string_view line);
    void hear(Speaker& from, std::string_view text);
    void hear_other(Speaker& from, std::string_view text);
    void add_piece(Speaker& from, std::string_view piece);
    void hand_on(Speaker& from, std::string_view last_piece = "");

    std::function<void(const Reply&)> handler_;
    std::map<std::string, Speaker, std::less<>> speakers_;
    Pieces pieces_;
    /// Ansible names a node once, above its lines.
    Speaker* under_heading_ = nullptr;
    bool has_task_numbers_ = false;
    size_t line_ = 0;
};

}  // namespace cuwhy::fleet
