#include "act/undo_store.h"

#include "act/folders.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"
#include "terminal/terminal.h"

namespace cuwhy::act {
namespace {

std::string own_folder(const Host& host, const char* variable, const char* usual) {
    const auto named = host.variable(host.is_windows() ? "LOCALAPPDATA" : variable).value_or("");
    const auto home = host.home();
    if (named.empty() && home.empty()) return "";
    return path::join(named.empty() ? path::join(home, usual) : named, "cuwhy");
}

/// It must be the same in every release, so the hash is a fixed one (FNV-1a).
std::string lasting_hash(std::string_view text) {
    uint64_t hash = 14695981039346656037U;
    for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 1099511628211U;
    return std::to_string(hash);
}

std::optional<int64_t> venv_made_at(const Python& python) {
    return time_of_writing(path::join(python.prefix, "pyvenv.cfg"));
}

}  // namespace

UndoStore::UndoStore(const Host& host, Python python) : host_(&host), python_(std::move(python)) {
    const auto name = lasting_hash(host.real_path(python_.prefix).value_or(python_.prefix));
    const auto state = own_folder(host, "XDG_STATE_HOME", ".local/state");
    const auto cache = own_folder(host, "XDG_CACHE_HOME", ".cache");
    if (state.empty() || cache.empty()) return;
    file_ = path::join(state, "undo-" + name + ".txt");
    scratch_ = path::join(cache, "download-" + name + "-");
}

const std::string& UndoStore::scratch() const {
    if (scratch_.empty()) throw InputError(msg("fix keeps a record for undoing, and needs HOME to be set"));
    return scratch_;
}

/// When it was made. conda's history starts with that.
std::string UndoStore::birthmark() const {
    const auto history = host_->start_of(path::join(python_.prefix, "conda-meta/history"), 64);
    return lasting_hash(std::to_string(venv_made_at(python_).value_or(0)).append(before(history, "\n")));
}

std::optional<UndoRecord> UndoStore::read() const {
    const auto text = host_->read(file_);
    if (text.is_unknown()) throw InputError(text.why());
    if (!text) return std::nullopt;
    auto record = UndoRecord::parse(file_, decode_text(*text));
    const bool is_its_own = record.state == UndoRecord::State::unspecific
                                ? venv_made_at(python_) <= time_of_writing(file_)
                                : record.birthmark == birthmark();
    return is_its_own ? std::optional(std::move(record)) : std::nullopt;
}

void UndoStore::write(UndoRecord record) const {
    record.birthmark = birthmark();
    make_folder(path::parent(file_));
    write_file(file_, record.text());
}

void UndoStore::remove() const { remove_whole(file_); }

void UndoStore::put_back(const std::optional<std::string>& text) const {
    if (text) {
        write_file(file_, *text);
    } else {
        remove();
    }
}

}  // namespace cuwhy::act
