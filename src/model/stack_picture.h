#pragma once

#include <cstdint>

#include "model/code.h"
#include "model/finding.h"

/// What the pictures of a shared report show, before it is drawn.
namespace cuwhy {

/// From the bottom up.
enum class Layer : uint8_t { gpu, driver, libraries, framework, extensions };

struct StackLayer {
    /// What can be said of it where no fault touches it.
    enum class State : uint8_t { sound, unconfirmed, absent };

    Layer layer = Layer::gpu;
    State state = State::unconfirmed;
    std::vector<Message> contents;
};

/// Where a finding lies: between two layers that do not fit each other, or within one, when both are the same.
struct StackFault {
    std::string cause;
    Layer lower = Layer::gpu;
    Layer upper = Layer::gpu;
};

/// The architectures that one build has code for, against the GPUs.
struct CodeGrid {
    enum class Fit : uint8_t { native, through_ptx, doubtful, no };
    struct Row {
        Target target;
        std::string family;
        /// False for a GPU's own architecture, which is listed to show where it falls.
        bool is_built = true;
        /// One for each GPU; none unless it is built.
        std::vector<Fit> fits;
    };
    struct Column {
        Message gpu;
        Capability capability;
        /// Of the whole build, with its libraries and the driver.
        Fit fit = Fit::no;
    };

    std::string build;
    std::vector<Row> rows;
    std::vector<Column> columns;
    /// The verdicts of the columns took a driver into account.
    bool has_driver = false;
};

struct StackPicture {
    /// From the bottom up.
    std::vector<StackLayer> layers;
    std::vector<StackFault> faults;
    std::vector<CodeGrid> grids;
};

}  // namespace cuwhy
