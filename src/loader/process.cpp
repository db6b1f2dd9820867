#include "loader/process.h"

#include <deque>

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

namespace cuwhy::loader {
namespace {

using Result = Load::Result;

/// Far more than any real process has; it ends a search that a hostile tree would keep going.
constexpr size_t kMostLoads = 5000;

class Process {
public:
    Process(const LoadPlan& plan, const LoaderSetup& setup, const Variables& variables, Files& files)
        : plan_(&plan),
          files_(&files),
          is_windows_(setup.is_windows()),
          objects_{{program_of(plan, files), {}, {}}},
          search_(setup, variables, objects_.front().object, files) {}

    void start() {
        for (const auto& name : search_.preloads()) {
            // The loader only warns of a preload that it cannot have.
            const size_t count = loads_.size();
            Mapped* mapped = request(name, program(), Need::start);
            if (mapped == nullptr) loads_.resize(count);
            if (mapped == nullptr || loads_.size() == count) continue;
            mapped->place = {mapped->place.path, Via::preload, name};
            loads_.back().trail.back() = mapped->place;
        }
        load_dependencies(0, Need::start);
    }

    void take(const LoadStep& step) {
        const Mapped* caller = step.caller.empty() ? &objects_.front() : already_loaded(step.caller);
        if (caller == nullptr || step.choices.empty() || (step.is_fallback && !a_try_failed_)) return;
        search_.begin(step);
        const size_t object_count = objects_.size();
        const size_t load_count = loads_.size();
        const Mapped* mapped = first_found(step, caller->object);
        if (mapped != nullptr) check_release(step, caller->object, *mapped);
        load_dependencies(object_count, step.need);

        const auto added = loads_.begin() + static_cast<std::ptrdiff_t>(load_count);
        if (step.need != Need::nothing || std::none_of(added, loads_.end(), std::mem_fn(&Load::failed))) return;
        // A dlopen that fails leaves nothing behind.
        a_try_failed_ = true;
        loads_.resize(load_count);
        objects_.resize(object_count);
    }

    std::vector<Load> finish() { return std::move(loads_); }

private:
    struct Mapped {
        Object object;
        /// Those that it was asked for by.
        std::vector<std::string> names;
        SearchedPath place;
    };

    [[nodiscard]] const Object& program() const { return objects_.front().object; }

    Mapped* already_loaded(const std::string& name) {
        const auto soname = is_windows_ ? lower(name) : name;
        const auto found = std::ranges::find_if(objects_, [&](const Mapped& mapped) {
            return mapped.object.file.soname == soname || includes(mapped.names, name);
        });
        return found == objects_.end() ? loaded_before(name) : &*found;
    }

    /// What such a library needs in its turn belongs to the plan that loaded it.
    Mapped* loaded_before(const std::string& name) {
        const auto found = std::ranges::find_if(plan_->loaded_before, [&](const std::string& file) {
            return file.ends_with(name) && path::filename(file) == name;
        });
        if (found == plan_->loaded_before.end()) return nullptr;
        auto file = *found == name ? SharedObject{} : files_->at(*found).value_or();
        file.needed.clear();
        objects_.push_back({{*found, std::move(file), nullptr}, {name}, {*found, Via::path, ""}});
        return &objects_.back();
    }

    /// Where all fail, that is one failure, under the last name: it is the usual one.
    const Mapped* first_found(const LoadStep& step, const Object& caller) {
        Load load{.name = path::filename(step.choices.back()), .need = step.need, .asker = caller.path};
        for (const auto& name : step.choices) {
            if (const Mapped* mapped = already_loaded(name)) return mapped;
            const size_t tried = load.trail.size();
            if (const auto file = look_for(name, caller, load)) return map(name, std::move(load), *file, nullptr);
            if (path::filename(name) != load.name) load.trail.resize(tried);
        }
        add(std::move(load));
        return nullptr;
    }

    Mapped* request(const std::string& name, const Object& asker, Need need) {
        if (Mapped* mapped = already_loaded(name)) return mapped;
        Load load{.name = name, .need = need, .asker = asker.path};
        const auto file = look_for(name, asker, load);
        count_places(load.trail);
        if (file) return map(name, std::move(load), *file, &asker);
        add(std::move(load));
        return nullptr;
    }

    /// A file may name thousands of libraries, and thousands of folders for each.
    void count_places(const std::vector<SearchedPath>& trail) {
        constexpr size_t kMostPlaces = 500'000;
        constexpr size_t kLongPath = 256;
        for (const auto& place : trail) places_tried_ += 1 + place.path.size() / kLongPath;
        if (places_tried_ > kMostPlaces)
            throw InputError(msg("the loader would look for libraries in more than 500,000 places"));
    }

    std::optional<SharedObject> look_for(const std::string& name, const Object& asker, Load& load) {
        const auto places = search_.places(name, asker);
        bool cache_is_stale = false;
        for (const auto& place : places) {
            // The cache gives one answer. When that file is gone, its other entries are not tried.
            if (place.via == Via::cache && cache_is_stale) continue;
            auto file = place.path.empty() ? Fact<SharedObject>{} : files_->at(place.path);
            cache_is_stale = place.via == Via::cache && file.is_absent();
            load.trail.push_back(place);
            if (file.is_unknown()) load.result = Result::unknown;
            if (file && file->form != SharedObject::Form::foreign) return std::move(*file);
        }
        // To save reads, a copy for one level of processor counts only where it is the only one. CUDA has none.
        return cuda_part_of(name).empty() ? tuned_copy(places, load) : std::nullopt;
    }

    std::optional<SharedObject> tuned_copy(const std::vector<SearchedPath>& places, Load& load) {
        for (const auto& place : search_.tuned_places(places)) {
            const auto file = files_->at(place.path);
            if (!file || file->form != SharedObject::Form::loadable) continue;
            load.trail.push_back(place);
            return *file;
        }
        return std::nullopt;
    }

    Mapped* map(const std::string& name, Load load, const SharedObject& file, const Object* parent) {
        if (file.form == SharedObject::Form::broken) {
            load.result = Result::broken;
            add(std::move(load));
            return nullptr;
        }
        const auto same = std::ranges::find_if(
            objects_, [&](const Mapped& mapped) { return mapped.object.file.real_path == file.real_path; });
        if (same != objects_.end()) {
            same->names.push_back(name);
            return &*same;
        }
        const SearchedPath place = load.trail.back();
        objects_.push_back({{place.path, file, parent}, {name}, place});
        load.result = Result::loaded;
        load.release = file.release;
        loads_.push_back(std::move(load));
        return &objects_.back();
    }

    /// A library that fails is reported once, however many ask for it.
    void add(Load load) {
        const auto is_same = [&](const Load& old) {
            return lower(old.name) == lower(load.name) && old.result == load.result;
        };
        if (load.need == Need::nothing || std::ranges::none_of(loads_, is_same)) loads_.push_back(std::move(load));
    }

    [[nodiscard]] Load unfit(const std::string& name, const Object& asker, const Mapped& mapped, Need need) const {
        const auto first = std::ranges::find_if(
            loads_, [&](const Load& load) { return load.was_found() && load.trail.back().path == mapped.place.path; });
        return {.name = name,
                .result = Result::unfit,
                .need = need,
                .asker = asker.path,
                .trail = first == loads_.end() ? std::vector{mapped.place} : first->trail,
                .release = mapped.object.file.release};
    }

    void check_release(const LoadStep& step, const Object& caller, const Mapped& mapped) {
        const auto& release = mapped.object.file.release;
        if (!step.least || !release || !release->surely_below(*step.least)) return;
        Load load = unfit(step.choices.back(), caller, mapped, step.need);
        load.least = step.least;
        add(std::move(load));
    }

    /// Breadth first, as the loader does it: that decides whose search path finds a library that two ask for.
    void load_dependencies(size_t first, Need need) {
        for (size_t index = first; index < objects_.size() && loads_.size() < kMostLoads; ++index) {
            const Object& user = objects_[index].object;
            for (const auto& name : user.file.needed) {
                const Mapped* provider = request(name, user, need);
                if (provider == nullptr) continue;
                auto lacks = files_->lacking(user.file, name, provider->object.file);
                if (lacks.empty()) continue;
                Load load = unfit(name, user, *provider, need);
                load.lacks = std::move(lacks);
                add(std::move(load));
            }
        }
    }

    const LoadPlan* plan_;
    Files* files_;
    bool is_windows_;
    /// The program comes first. A deque, since they point at each other.
    std::deque<Mapped> objects_;
    Search search_;
    std::vector<Load> loads_;
    size_t places_tried_ = 0;
    bool a_try_failed_ = false;
};

}  // namespace

Object program_of(const LoadPlan& plan, Files& files) {
    const auto file = plan.program.empty() ? Fact<SharedObject>{} : files.at(plan.program);
    return {plan.program, file && file->form == SharedObject::Form::loadable ? *file : SharedObject{}};
}

std::vector<Load> follow(const LoadPlan& plan, const LoaderSetup& setup, const Variables& variables, Files& files) {
    Process process(plan, setup, variables, files);
    process.start();
    for (const auto& step : plan.steps) process.take(step);
    return process.finish();
}

}  // namespace cuwhy::loader
