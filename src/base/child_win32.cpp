#include "base/child.h"
#include "base/text.h"
#include "base/win32.h"

namespace cuwhy {
namespace {

constexpr const char* kTaskFlag = "--child-task";

}  // namespace

struct Child::Process {
    /// Closing it ends the process, and all that it started.
    win32::Handle job = win32::own(CreateJobObjectW(nullptr, nullptr));
    win32::Pipe pipe = win32::Pipe::open();
    win32::Handle handle;
};

Child Child::call(Task task, int argument) {
    return run({win32::own_path(), kTaskFlag, task.name, std::to_string(argument)});
}

void Child::serve(const std::vector<std::string>& arguments, std::initializer_list<Task> tasks) {
    if (arguments.size() != 3 || arguments[0] != kTaskFlag) return;
    // A crash must open no window, and what the driver loads must come from the system too.
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    SetUnhandledExceptionFilter([](EXCEPTION_POINTERS*) -> LONG { return EXCEPTION_EXECUTE_HANDLER; });
    SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32);
    HANDLE pipe = GetStdHandle(STD_OUTPUT_HANDLE);
    for (const auto& task : tasks) {
        if (arguments[1] == task.name)
            task.work([pipe](std::string_view data) { win32::write_all(pipe, data); },
                      to_int(arguments[2]).value_or(0));
    }
    // Not exit: a driver can hang as it is unloaded.
    TerminateProcess(GetCurrentProcess(), 0);
}

Child Child::run(const std::vector<std::string>& command) {
    auto process = std::make_unique<Process>();
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    SetInformationJobObject(process->job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
    const auto nowhere = win32::own(CreateFileW(
        L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr));
    const auto writer = std::move(process->pipe.writer);
    if (writer)
        process->handle =
            win32::start_process(command, {nowhere.get(), writer.get(), nowhere.get()}, process->job.get());
    return Child(process->handle ? std::move(process) : nullptr);
}

Child::Child(std::unique_ptr<Process> process) : process_(std::move(process)) {}
Child::Child(Child&& other) noexcept = default;

Child::~Child() {
    if (process_) TerminateProcess(process_->handle.get(), 1);
}

bool Child::wait_until(Clock::time_point deadline) {
    while (process_ && output_.size() <= kMostOutput) {
        const size_t had = output_.size();
        if (!process_->pipe.read_some(output_)) break;
        if (output_.size() == had && Clock::now() >= deadline) return false;
    }
    return true;
}

}  // namespace cuwhy
