#include "gather/job_files.h"

#include <array>

#include "base/path.h"
#include "base/text.h"

namespace cuwhy::gather {
namespace {

constexpr size_t kMostJobFiles = 200'000;
constexpr int kDeepestJobFolder = 8;

/// Code and settings quote errors that never happened, and the header of a checkpoint may read as text.
bool is_no_log_by_name(const std::string& name) {
    constexpr std::array kOthers{"arrow",  "bin",  "c",       "cfg",  "ckpt", "cpp",   "csv", "cu",
                                 "distcp", "gguf", "h",       "h5",   "html", "ipynb", "md",  "npy",
                                 "npz",    "onnx", "parquet", "pt",   "pth",  "py",    "pyc", "safetensors",
                                 "sbatch", "sh",   "slurm",   "toml", "yaml", "yml"};
    constexpr std::array kOfAJob{"log", "err",    "out",  "rank",   "trace", "dump",
                                 "fr",  "flight", "nccl", "worker", "node"};
    const auto ending = contains(name, ".") ? name.substr(name.rfind('.') + 1) : "";
    const bool may_be_data = includes(std::array{"json", "jsonl", "pkl", "pickle"}, ending);
    const bool is_numbered = std::ranges::any_of(name, is_digit);
    return includes(kOthers, ending) || contains(name, "tfevents") ||
           includes(std::array{"vocab", "merges", "readme", "requirements"}, before(name, ".")) ||
           (may_be_data && !is_numbered &&
            std::ranges::none_of(kOfAJob, [&](const char* word) { return contains(name, word); }));
}

/// `train_rank3.log`, or `rank_3/stderr`. LoRA has a rank of another kind.
std::optional<int> rank_named_by(const std::string& file) {
    const auto folder = lower(path::filename(path::parent(file)));
    for (const auto& name : {lower(path::filename(file)), folder.starts_with("rank") ? folder : ""}) {
        const auto start = before(name, "rank");
        if (contains(start, "local") || contains(start, "lora") || (!start.empty() && is_letter(start.back())))
            continue;
        const int rank = text::rank_of(before(leading_number(trim(after(name, "rank"), "_-. ")), "."));
        if (rank != text::kUnnamedRank) return rank;
    }
    return std::nullopt;
}

/// torchrun keeps a process's output in `attempt_0/3/`, where 3 counts only those of one machine.
std::string attempt_of(const std::string& file) {
    auto folder = path::parent(path::parent(file));
    return path::filename(folder).starts_with("attempt_") ? folder : "";
}

class JobWalk {
public:
    JobWalk(const Host& host, job::Job& job) : host_(&host), job_(&job) {}

    void add_given(const std::string& given) {
        if (given != "-" && host_->is_folder(given)) {
            add_folder(given, 0);
        } else if (given != "-" && host_->kind(given).is_absent()) {
            throw InputError(
                msg("{path} is no file or folder. To give it the text itself, run \"cuwhy explain\" and paste",
                    {{"path", given}}));
        } else {
            files.push_back(given);
        }
    }

    void add_folder(const std::string& folder, int depth) {
        if (!visited_.insert(host_->real_path(host_->absolute(folder)).value_or(folder)).second) return;
        const auto names = host_->list(folder);
        if (names.is_unknown()) job_->unread.push_back({"files", names.why()});
        for (const auto& name : names.value_or()) {
            if (files.size() + job_->passed_over.size() + visited_.size() > kMostJobFiles)
                throw InputError(trouble_with(folder, msg("it has too many files for one job")));
            const auto entry = path::join(folder, name);
            const auto kind = host_->kind(entry);
            if (kind.is_unknown()) {
                job_->unread.push_back({"files", kind.why()});
            } else if (kind.is(FileKind::folder) && depth < kDeepestJobFolder && !is_of_tools(entry, name)) {
                add_folder(entry, depth + 1);
            } else if ((kind.is(FileKind::file) || kind.is(FileKind::program)) && !is_no_log_by_name(lower(name))) {
                files.push_back(entry);
            } else {
                job_->passed_over.push_back(entry);
            }
        }
    }

    std::vector<std::string> files;

private:
    [[nodiscard]] bool is_of_tools(const std::string& folder, const std::string& name) const {
        return name == ".git" || name == "site-packages" || host_->exists(path::join(folder, "pyvenv.cfg"));
    }

    const Host* host_;
    job::Job* job_;
    std::set<std::string> visited_;
};

job::Job read_lone_file(job::JobReader& reader, const std::string& file, const InputReader& read) {
    try {
        reader.read(file, rank_named_by(file), [&](const auto& take) { read(file, take); });
    } catch (const Damaged& refusal) {
        throw InputError(trouble_with(file == "-" ? render(msg("standard input")) : file, refusal.message()));
    }
    return std::move(reader.job);
}

}  // namespace

job::Job read_job(const Host& host, const catalog::Catalog& catalog, const std::vector<std::string>& paths,
                  const InputReader& read) {
    const bool is_lone = paths.size() == 1 && (paths.front() == "-" || !host.is_folder(paths.front()));
    job::JobReader reader(catalog, text::kThreads, is_lone);
    if (is_lone) return read_lone_file(reader, paths.front(), read);

    job::Job& job = reader.job;
    JobWalk walk(host, job);
    for (const auto& given : paths) walk.add_given(given);
    std::set<std::string> attempts;
    for (const auto& file : walk.files) attempts.insert(attempt_of(file));
    attempts.erase("");
    for (const auto& file : walk.files) {
        auto rank = rank_named_by(file);
        if (!rank && attempts.size() == 1 && !attempt_of(file).empty())
            rank = to_int(path::filename(path::parent(file)));
        try {
            reader.read(file, rank < text::kMostRanks ? rank : std::nullopt,
                        [&](const auto& take) { read(file, take); });
        } catch (const job::NoLog&) {
            job.passed_over.push_back(file);
        } catch (const Damaged& damage) {
            job.unread.push_back({"files", trouble_with(file, damage.message())});
        } catch (const InputError& refusal) {
            job.unread.push_back({"files", refusal.message()});
        }
    }
    if (job.log_count == 0 && job.dumps.files.empty())
        throw InputError(job.unread.empty() ? trouble_with(join(paths, ", "), msg("there is no log and no dump here"))
                                            : job.unread.front().why);
    return std::move(job);
}

}  // namespace cuwhy::gather
