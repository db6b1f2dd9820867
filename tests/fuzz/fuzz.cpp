#include "fuzz.h"

#include <cstdio>
#include <cstdlib>

#include "base/path.h"
#include "base/text.h"
#include "files/scan.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace cuwhy::fuzz {
namespace {

std::map<std::string_view, const FuzzTarget*>& targets() {
    static std::map<std::string_view, const FuzzTarget*> all;
    return all;
}

const FuzzTarget* chosen_target = nullptr;
size_t input_size = 0;

}  // namespace

FuzzTarget::FuzzTarget(const char* name, Function function, Mutator mutator) : run(function), mutate(mutator) {
    targets()[name] = this;
}

std::string mutate_bytes(std::string bytes) {
    constexpr size_t kRoomToGrow = 40;
    std::vector<uint8_t> data(bytes.begin(), bytes.end());
    data.resize(bytes.size() + kRoomToGrow);
    data.resize(LLVMFuzzerMutate(data.data(), bytes.size(), data.size()));
    return bytes.assign(data.begin(), data.end());
}

void require(bool holds, const char* promise) {
    if (holds) return;
    std::fprintf(stderr, "This does not hold: %s\n", promise);
    std::abort();
}

void attempt(const std::function<void()>& question) {
    try {
        question();
    } catch (const InputError& refusal) {
        require(!refusal.message().empty(), "a refusal has a reason");
    }
}

MemoryHost::MemoryHost(const Files& files) {
    for (const auto& [name, content] : files) files_[absolute(name)] = content;
}

Fact<FileKind> MemoryHost::kind(const std::string& path) const {
    if (files_.contains(absolute(path))) return {FileKind::file, path};
    return list(path) ? Fact(FileKind::folder, path) : Fact<FileKind>::absent();
}

Fact<std::vector<std::string>> MemoryHost::list(const std::string& folder) const {
    const auto prefix = absolute(folder) + "/";
    std::vector<std::string> names;
    for (const auto& [file, content] : files_) {
        if (file.starts_with(prefix)) add_once(names, std::string(before(after(file, prefix), "/")));
    }
    return names.empty() ? Fact<std::vector<std::string>>::absent() : Fact(names, folder);
}

Fact<std::string> MemoryHost::read(const std::string& path) const {
    const auto file = files_.find(absolute(path));
    return file == files_.end() ? Fact<std::string>::absent() : Fact(file->second, path);
}

Fact<std::shared_ptr<ByteSource>> MemoryHost::open(const std::string& path) const {
    const auto content = read(path);
    if (!content) return Fact<std::shared_ptr<ByteSource>>::absent();
    return {std::make_shared<MemorySource>(*content), path};
}

MemoryHost::Files files_in(std::string_view input) {
    MemoryHost::Files files;
    for (input = after(input, "==> "); !input.empty(); input = after(input, "\n==> "))
        files[std::string(before(input, "\n"))] = after(before(input, "\n==> "), "\n");
    return files;
}

void render_report(const Report& report) {
    using report::Shell;
    constexpr std::array kFormats{report::as_text, report::as_json, report::as_markdown, report::as_html};
    constexpr std::array kShells{Shell::posix, Shell::fish, Shell::powershell, Shell::cmd};
    const report::Style style{.shell = kShells.at(input_size / 4 % 4),
                              .verbose = input_size % 3 == 0,
                              .redaction = Redaction("/home/ada", {"ada"}, {"node1"})};
    const auto page = kFormats.at(input_size % 4)(report, style);
    require(!contains(page, "\x1b"), "no escape sequence reaches the terminal");
}

const engine::Terms& plain_terms() {
    static const catalog::Catalog built_in;
    static const engine::Terms terms(built_in);
    return terms;
}

const engine::Terms& old_gpu() {
    static const engine::Terms terms(plain_terms().catalog(),
                                     {.gpus = {"GTX 1080"}, .driver = "580.65.06", .os = "linux", .arch = "x86_64"});
    return terms;
}

void scan_file(const std::string& input) {
    const MemoryHost host({{"input", input}});
    for (const bool deep : {false, true}) {
        attempt([&] {
            const auto report = engine::judge_scan(files::scan(host, {"input"}, deep, nullptr), old_gpu());
            if (deep) render_report(report);
        });
    }
}

}  // namespace cuwhy::fuzz

/// libFuzzer leaves alone the flags that start with two dashes. Without `--target=NAME`, this lists the names.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    using namespace cuwhy;
    for (const std::string_view argument : std::span(*arguments, static_cast<size_t>(*count))) {
        const auto target = fuzz::targets().find(after(argument, "--target="));
        if (target != fuzz::targets().end()) fuzz::chosen_target = target->second;
    }
    if (fuzz::chosen_target != nullptr) return 0;
    for (const auto& [name, target] : fuzz::targets()) std::puts(name.data());
    std::exit(*count == 1 ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace cuwhy;
    fuzz::input_size = size;
    fuzz::attempt([&] { fuzz::chosen_target->run({data, data + size}); });
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
    const auto mutate = cuwhy::fuzz::chosen_target->mutate;
    if (mutate == nullptr || seed % 4 == 0) return LLVMFuzzerMutate(data, size, room);
    const auto changed = mutate({data, data + size}, seed / 4).substr(0, room);
    std::ranges::copy(changed, data);
    return changed.size();
}
