#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "project/readers.h"

namespace cuwhy::project {
namespace {

struct ShellCommand {
    Words words;
    /// It follows `||`, or comes before it.
    bool is_fallback = false;
};

/// Enough of the shell's grammar to tell commands and their words apart.
class Splitter {
public:
    Splitter(ProjectReader& reader, std::string file, BuildArguments& variables)
        : reader_(&reader), file_(std::move(file)), variables_(&variables) {}

    void take(const ShellLine& line) {
        place_ = {file_, line.number};
        for (std::string_view rest = line.text; !rest.empty();) rest.remove_prefix(step(rest));
    }
    std::vector<ShellCommand> finish() {
        end_command();
        return std::move(commands_);
    }

private:
    /// Returns how many characters it took.
    size_t step(std::string_view rest) {
        const char c = rest.front();
        if (quote_ != '\0' ? c == quote_ : c == '"' || c == '\'') {
            quote_ = quote_ == '\0' ? c : '\0';
        } else if (rest.starts_with("$(") || rest.starts_with("${")) {
            const auto whole = rest.substr(0, std::min(rest.find(rest[1] == '(' ? ')' : '}'), rest.size() - 1) + 1);
            add(whole);
            return whole.size();
        } else if (quote_ != '\0' || !contains(" \t\n;&|()#\\<>", rest.substr(0, 1)) ||
                   (c == '#' && !word_.text.empty())) {
            add(rest.substr(0, 1));
        } else {
            return separate(rest);
        }
        return 1;
    }

    size_t separate(std::string_view rest) {
        const char c = rest.front();
        if (c == '\\') add(rest.substr(1, 1));
        if (c == '\\') return std::min<size_t>(2, rest.size());
        if (c == '#') return before(rest, "\n").size();
        end_word();
        // Without quotes, torch>=2 is torch, and a file named "=2".
        if (c == '<' || c == '>') is_redirection_ = true;
        if (contains(" \t<>", rest.substr(0, 1))) return 1;
        current_.is_fallback = current_.is_fallback || rest.starts_with("||");
        end_command();
        current_.is_fallback = rest.starts_with("||");
        return current_.is_fallback ? 2 : 1;
    }

    void add(std::string_view text) {
        if (word_.text.empty()) word_.place = place_;
        word_.text += text;
    }

    void end_word() {
        if (word_.text.empty()) return;
        const auto text = reader_->expand({std::exchange(word_.text, ""), word_.place}, *variables_);
        if (std::exchange(is_redirection_, false)) return;
        const bool is_assignment =
            contains(text, "=") && (current_.words.empty() || current_.words.front().text == "export");
        if (is_assignment) (*variables_)[std::string(before(text, "="))] = after(text, "=");
        // A variable may hold several words; a marker has spaces of its own.
        for (const auto word : is_assignment
                                   ? std::vector<std::string_view>{}
                                   : words(text, contains(text, ";") || contains(text, "$(") || contains(text, " @ ") ||
                                                         contains(text, " >") || contains(text, " ==")
                                                     ? ""
                                                     : " "))
            reader_->allowance.spend(current_.words.emplace_back(Written{std::string(word), word_.place}));
    }

    void end_command() {
        end_word();
        if (!current_.words.empty()) commands_.push_back(std::move(current_));
        current_ = {};
    }

    ProjectReader* reader_;
    std::string file_;
    BuildArguments* variables_;
    Location place_;
    Written word_;
    char quote_ = '\0';
    bool is_redirection_ = false;
    ShellCommand current_;
    std::vector<ShellCommand> commands_;
};

/// Each installer has variables of its own for its options.
void take_variables(Allowance& allowance, const BuildArguments& variables, const Location& place, InstallStep& step) {
    const std::string prefix = step.tool == InstallStep::Tool::uv ? "UV_" : "PIP_";
    for (const auto& [name, value] : variables) {
        if (!name.starts_with(prefix)) continue;
        const auto option = "--" + replace_all(lower(name.substr(prefix.size())), "_", "-");
        for (const auto word : words(value)) {
            step.options.push_back({option, {std::string(word), place}, InstallOption::From::variable});
            allowance.spend(step.options.back());
        }
    }
}

InstallStep conda_step(ProjectReader& reader, const Words& words) {
    InstallStep step{.tool = InstallStep::Tool::conda};
    for (size_t index = 0; index < words.size(); ++index) {
        const auto& text = words[index].text;
        const bool is_channel = text == "-c" || text == "--channel";
        if (is_channel && index + 1 < words.size()) step.other_indexes.push_back(words[index + 1]);
        if (is_channel || includes(std::array{"-n", "--name", "-p", "--prefix", "-f", "--file"}, text)) ++index;
        if (!text.starts_with('-')) take_conda_demand(reader, words[index], step);
    }
    return step;
}

std::optional<InstallStep> install_in(ProjectReader& reader, const Words& words, const BuildArguments& variables,
                                      const FileFinder& find, std::optional<Version>& python) {
    const auto verb = std::ranges::find_if(
        words, [](const Written& word) { return word.text == "install" || word.text == "create"; });
    std::optional<InstallStep> step;
    for (auto word = words.begin(); word != verb && verb != words.end(); ++word) {
        const auto program = path::filename(word->text);
        if (program == "echo" || program == "printf") return std::nullopt;
        if (program == "conda" || program.ends_with("mamba")) step = InstallStep{.tool = InstallStep::Tool::conda};
        if (program == "uv") step = InstallStep{.tool = InstallStep::Tool::uv};
        const bool is_pip = program == "pip" || program.starts_with("pip3");
        if (is_pip && (!step || step->tool == InstallStep::Tool::conda)) step = InstallStep{};
        const auto version = Version::parse_plain(after(program, is_pip ? "pip" : "python"));
        if (version && version->size() == 2) python = version;
    }
    if (!step || (step->tool == InstallStep::Tool::uv && std::prev(verb)->text != "pip")) return std::nullopt;
    const Words arguments(verb + 1, words.end());
    if (step->tool == InstallStep::Tool::conda) return conda_step(reader, arguments);
    reader.allowance.spend(variables);
    take_variables(reader.allowance, variables, verb->place, *step);
    take_pip_words(reader, arguments, find, *step);
    return step;
}

}  // namespace

std::string ProjectReader::expand(const Written& written, const BuildArguments& variables) {
    constexpr size_t kLongestInBraces = 4096;
    std::string_view text = written.text;
    std::string result;
    while (contains(text, "$")) {
        limit_line(written.place, result.size());
        result += before(text, "$");
        text = after(text, "$");
        const bool has_braces = text.starts_with('{') && contains(text.substr(0, kLongestInBraces), "}");
        const auto inner = has_braces ? before(text.substr(1), "}") : text;
        const auto name = inner.substr(
            0,
            static_cast<size_t>(std::ranges::find_if_not(inner, [](char c) { return is_alphanumeric(c) || c == '_'; }) -
                                inner.begin()));
        const auto change = has_braces ? inner.substr(name.size()) : "";
        const auto known = variables.find(name);
        const bool has_default = change.starts_with(":-") || change.starts_with('-');
        if (!has_default && (known == variables.end() || !change.empty())) {
            result += "$";
            continue;
        }
        result += known == variables.end() || (has_default && known->second.empty()) ? std::string(after(change, "-"))
                                                                                     : known->second;
        text.remove_prefix(has_braces ? inner.size() + 2 : name.size());
    }
    result += text;
    limit_line(written.place, result.size());
    allowance.spend(result.size());
    return result;
}

std::vector<InstallStep> installs_in(ProjectReader& reader, const std::string& file,
                                     const std::vector<ShellLine>& script, BuildArguments variables,
                                     const FileFinder& find, std::optional<Version>& python) {
    reader.allowance.spend(variables);
    Splitter splitter(reader, file, variables);
    for (const auto& line : script) splitter.take(line);
    std::vector<InstallStep> steps;
    int depth = 0;
    for (const auto& command : splitter.finish()) {
        const auto& first = command.words.front().text;
        if (first == "if" || first == "case" || first == "for") ++depth;
        if (first == "fi" || first == "esac" || first == "done") --depth;
        if (auto step = install_in(reader, command.words, variables, find, python)) {
            step->is_conditional = depth > 0 || command.is_fallback;
            steps.push_back(std::move(*step));
        }
    }
    return steps;
}

}  // namespace cuwhy::project
