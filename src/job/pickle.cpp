#include "base/bytes.h"
#include "job/plain_values.h"

namespace cuwhy::job {
namespace {

/// Those of Python's pickletools that make a plain value, in protocols 2 to 5.
enum class Opcode : uint8_t {
    mark = '(',
    stop = '.',
    empty_tuple = ')',
    binfloat = 'G',
    binint = 'J',
    binint1 = 'K',
    binint2 = 'M',
    none = 'N',
    binunicode = 'X',
    empty_list = ']',
    append = 'a',
    appends = 'e',
    binget = 'h',
    long_binget = 'j',
    binput = 'q',
    long_binput = 'r',
    setitem = 's',
    tuple = 't',
    setitems = 'u',
    empty_dict = '}',
    proto = 0x80,
    tuple1 = 0x85,
    tuple2 = 0x86,
    tuple3 = 0x87,
    newtrue = 0x88,
    newfalse = 0x89,
    long1 = 0x8A,
    short_binunicode = 0x8C,
    memoize = 0x94,
    frame = 0x95,
};

class Unpickler {
public:
    using Kind = PlainValues::Kind;
    using Value = PlainValues::Value;

    explicit Unpickler(std::string_view bytes) : rest_(bytes) {}

    PlainValues read() {
        for (auto opcode = Opcode{byte()}; opcode != Opcode::stop; opcode = Opcode{byte()}) obey(opcode);
        values_.root = top();
        return std::move(values_);
    }

private:
    void obey(Opcode opcode) {
        switch (opcode) {
            case Opcode::proto: take(1); break;
            case Opcode::frame: take(8); break;
            case Opcode::mark: mark(); break;
            case Opcode::none: push({}); break;
            case Opcode::binfloat: push_unread(8); break;
            case Opcode::newtrue: push_number(1); break;
            case Opcode::newfalse: push_number(0); break;
            case Opcode::binint1: push_number(byte()); break;
            case Opcode::binint2: push_number(Bytes(take(2)).u16(0)); break;
            case Opcode::binint: push_number(static_cast<int32_t>(word())); break;
            case Opcode::long1: push_long(byte()); break;
            case Opcode::short_binunicode: push(values_.new_text(take(byte()))); break;
            case Opcode::binunicode: push(values_.new_text(take(word()))); break;
            case Opcode::empty_dict: push(values_.new_container(Kind::table)); break;
            case Opcode::empty_list:
            case Opcode::empty_tuple: make_tuple(0); break;
            case Opcode::tuple1: make_tuple(1); break;
            case Opcode::tuple2: make_tuple(2); break;
            case Opcode::tuple3: make_tuple(3); break;
            case Opcode::tuple: make_tuple(count_since_mark()); break;
            case Opcode::append: extend(1); break;
            case Opcode::setitem: extend(2); break;
            case Opcode::appends:
            case Opcode::setitems: extend(count_since_mark()); break;
            case Opcode::memoize: remember(memo_.size()); break;
            case Opcode::binput: remember(byte()); break;
            case Opcode::long_binput: remember(word()); break;
            case Opcode::binget: recall(byte()); break;
            case Opcode::long_binget: recall(word()); break;
            default: throw Damaged(msg("this pickle has more than plain values, so cuwhy does not read it"));
        }
    }

    std::string_view take(size_t size) {
        const auto taken = Bytes(rest_).text(0, size);
        rest_.remove_prefix(size);
        return taken;
    }
    uint8_t byte() { return static_cast<uint8_t>(take(1).front()); }
    uint32_t word() { return Bytes(take(4)).u32(0); }

    void push(Value value) {
        values_.count(1);
        stack_.push_back(value);
    }
    void push_number(int64_t number) { push({.kind = Kind::number, .content = number}); }
    void push_unread(size_t size) {
        take(size);
        push({});
    }
    void push_long(size_t size) {
        std::string digits(take(size));
        digits.resize(8, !digits.empty() && static_cast<uint8_t>(digits.back()) >= 0x80 ? '\xFF' : '\0');
        push_number(static_cast<int64_t>(Bytes(digits).u64(0)));
    }
    [[nodiscard]] Value top() const {
        if (stack_.empty()) throw_cut_short();
        return stack_.back();
    }

    void mark() {
        values_.count(1);
        marks_.push_back(stack_.size());
    }
    size_t count_since_mark() {
        if (marks_.empty() || marks_.back() > stack_.size()) throw_cut_short();
        const size_t count = stack_.size() - marks_.back();
        marks_.pop_back();
        return count;
    }

    void move_into(Value container, size_t count) {
        if (count > stack_.size()) throw_cut_short();
        values_.append(container, std::span(stack_).last(count));
        stack_.resize(stack_.size() - count);
    }
    void make_tuple(size_t count) {
        const Value tuple = values_.new_container(Kind::list);
        move_into(tuple, count);
        push(tuple);
    }
    void extend(size_t count) {
        if (count >= stack_.size()) throw_cut_short();
        move_into(stack_[stack_.size() - count - 1], count);
    }

    /// Every pickler numbers them in turn, from 0 or from 1.
    void remember(size_t index) {
        if (index > memo_.size() + 1 || index > kMostValues) throw_cut_short();
        memo_.resize(std::max(memo_.size(), index + 1));
        memo_[index] = top();
    }
    void recall(size_t index) {
        if (index >= memo_.size()) throw_cut_short();
        push(memo_[index]);
    }

    std::string_view rest_;
    PlainValues values_;
    std::vector<Value> stack_;
    std::vector<size_t> marks_;
    std::vector<Value> memo_;
};

}  // namespace

PlainValues PlainValues::of_pickle(std::string_view bytes) { return Unpickler(bytes).read(); }

}  // namespace cuwhy::job
