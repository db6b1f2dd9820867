#include "text/prefixes.h"

#include "base/text.h"

namespace cuwhy::text {
namespace {

/// A form may look to the end of the line, so without a limit a line of nothing but prefixes takes quadratic time.
constexpr int kMostPrefixes = 32;

template <char... kOthers>
constexpr bool is_digit_or(char c) {
    return is_digit(c) || ((c == kOthers) || ...);
}

template <char... kOthers>
constexpr bool is_word_or(char c) {
    return is_letter(c) || is_digit_or<'_', kOthers...>(c);
}

/// A place in a line. Each step gives the place after it; one that does not fit fails, and so do all that follow.
/// RE2 could do this, but calling it for every line costs a long log as much as all the wordings.
class Cursor {
public:
    explicit Cursor(std::string_view rest) : rest_(rest) {}

    explicit operator bool() const { return rest_.data() != nullptr; }
    /// The first of the two that has not failed.
    Cursor operator|(Cursor other) const { return *this ? *this : other; }
    [[nodiscard]] size_t left() const { return rest_.size(); }

    [[nodiscard]] Cursor text(std::string_view text) const { return step(rest_.starts_with(text), text.size()); }
    [[nodiscard]] Cursor maybe(std::string_view text) const { return this->text(text) | *this; }
    /// As `text`, but a 0 stands for any digit.
    [[nodiscard]] Cursor like(std::string_view shape) const {
        const auto fits = [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; };
        return step(std::ranges::equal(rest_.substr(0, shape.size()), shape, fits), shape.size());
    }
    template <bool (*kBelongs)(char)>
    [[nodiscard]] Cursor run(size_t most = std::string_view::npos) const {
        const auto start = rest_.substr(0, most);
        const auto end = std::ranges::find_if_not(start, [](char c) { return kBelongs(c); });
        return step(end != start.begin(), static_cast<size_t>(end - start.begin()));
    }
    [[nodiscard]] Cursor digits(size_t most = std::string_view::npos) const { return run<is_digit>(most); }
    [[nodiscard]] Cursor letter(char first, char last) const {
        return step(!rest_.empty() && rest_.front() >= first && rest_.front() <= last, 1);
    }
    [[nodiscard]] Cursor past(char mark) const {
        const size_t at = rest_.find(mark);
        return step(at != std::string_view::npos, at + 1);
    }
    /// Past a space, or at the end of the line.
    [[nodiscard]] Cursor end() const { return rest_.empty() ? *this : text(" "); }

private:
    [[nodiscard]] Cursor step(bool fits, size_t length) const {
        return Cursor(fits ? rest_.substr(length) : std::string_view());
    }

    std::string_view rest_;
};

constexpr bool is_quote_mark(char c) { return c == '>'; }

/// >>
Cursor quotation(Cursor at) { return at.run<is_quote_mark>().end(); }

/// [rank3]:, which has no space after it in the lines of PyTorch's C++.
Cursor torchrun(Cursor at) { return (at.text("[rank") | at.text("[default")).digits().text("]:").maybe(" "); }

/// [1,3]<stderr>:
Cursor mpi(Cursor at) { return at.text("[").digits().text(",").digits().text("]<").run<is_word_or>().text(">:").end(); }

/// 3:
Cursor srun(Cursor at) { return at.digits(4).text(":").end(); }

/// (Trainer pid=812, ip=10.0.0.2), which vLLM's workers print too
Cursor ray(Cursor at) {
    at = at.text("(").run<is_word_or<':', '.'>>().text(" ");
    return (at.run<is_word_or>().text(" ") | at).like("pid=0").past(')').end();
}

/// ERROR 12-01 09:30:00 [core.py:515]
Cursor vllm(Cursor at) {
    at = (at.text("ERROR") | at.text("WARNING") | at.text("INFO")).like(" 00-00 00:00:00 ");
    return at.maybe("[").run<is_word_or<'.', '/'>>().text(":").digits().text("]").end();
}

/// Epoch 2: 40%|####| 1.2G/3.0G [00:12<00:18]
Cursor tqdm(Cursor at) {
    const auto amount = [](Cursor start) {
        const Cursor number = start.run<is_digit_or<'.'>>();
        return number.run<is_word_or>(1) | number;
    };
    at = (at.run<is_word_or<' ', '/'>>().text(": ") | at).digits().text("%|").past('|').text(" ");
    at = amount(amount(at).text("/"));
    return at.text(" [").past(']').end() | at.end();
}

/// trainer-1 |
Cursor compose(Cursor at) { return at.run<is_word_or<'.', '-'>>().text(" |").end(); }

/// 2026-12-01T09:30:00.123Z, after which Kubernetes adds: stderr F
Cursor timestamp(Cursor at) {
    at = at.like("0000-00-00T").run<is_digit_or<':', '.'>>();
    at = at.text("Z") | (at.text("+") | at.text("-")).run<is_digit_or<':'>>();
    const Cursor stream = at.text(" stdout ") | at.text(" stderr ");
    return (stream.text("F") | stream.text("P")).end() | at.end();
}

/// Dec 1 09:30:00 node7 python[812]:
Cursor journald(Cursor at) {
    at = at.letter('A', 'Z').letter('a', 'z').letter('a', 'z').text(" ").digits(2).like(" 00:00:00 ");
    at = at.past(' ').run<is_word_or<'.', '@', '-'>>();
    return (at.text("[").digits().text("]") | at).text(":").end();
}

/// [ 12.345678]
Cursor dmesg(Cursor at) { return at.text("[").maybe(" ").digits().text(".").digits().text("]").end(); }

/// #12 3.456
Cursor buildkit(Cursor at) { return at.text("#").digits().text(" ").digits().text(".").digits().end(); }

/// pytest's E, and the name of a stream.
Cursor marker(Cursor at) { return (at.text("E") | at.text("[stderr]")).end(); }

Cursor prefix(Cursor at) {
    if (at.text("[")) return torchrun(at) | mpi(at) | dmesg(at) | marker(at);
    // These two read whole words before they can tell.
    const Cursor barred = at.past('|') ? tqdm(at) | compose(at) : Cursor({});
    return quotation(at) | srun(at) | ray(at) | vllm(at) | barred | timestamp(at) | journald(at) | buildkit(at) |
           marker(at);
}

}  // namespace

// Once the steps are inlined, one that fails skips the rest of its form.
[[gnu::flatten]] std::string_view prefixes_of(std::string_view line) {
    Cursor at(line);
    for (int count = 0; count < kMostPrefixes; ++count) {
        const Cursor next = prefix(at);
        if (!next) break;
        at = next;
    }
    return line.substr(0, line.size() - at.left());
}

bool is_of_a_warning(std::string_view prefixes) {
    return contains(prefixes, "WARNING ") || contains(prefixes, "INFO ");
}

}  // namespace cuwhy::text
