#pragma once

#include "host/host.h"
#include "model/python.h"
#include "model/undo_record.h"

namespace cuwhy::act {

/// Where `fix` keeps what belongs to one environment.
class UndoStore {
public:
    UndoStore(const Host& host, Python python);

    /// Nothing when there is none, or when it is of an earlier environment at this path.
    [[nodiscard]] std::optional<UndoRecord> read() const;
    void write(UndoRecord record) const;
    void remove() const;
    /// Makes the file what it was: this text, or none.
    void put_back(const std::optional<std::string>& text) const;

    [[nodiscard]] const std::string& file() const { return file_; }
    /// The start of the path of a folder for downloads. Throws InputError when there is no home folder.
    [[nodiscard]] const std::string& scratch() const;

private:
    [[nodiscard]] std::string birthmark() const;

    const Host* host_;
    Python python_;
    std::string file_;
    std::string scratch_;
};

}  // namespace cuwhy::act
