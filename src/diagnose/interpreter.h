#pragma once

#include "resolve/situation.h"

/// What runs the program that failed, as far as the facts show.
namespace cuwhy::diagnose {

/// The program is seen to be a Python one.
bool is_python(const resolve::Situation& situation);
/// It is seen to be none. A short text may show neither.
bool is_not_python(const resolve::Situation& situation);

/// The command that starts its Python: the application's own, where it has one.
std::string interpreter_in(const resolve::Situation& situation);

/// The folder of its conda environment; empty where that is not known, or it has none.
std::string conda_prefix_in(const resolve::Situation& situation);
bool is_in_conda(const resolve::Situation& situation);

}  // namespace cuwhy::diagnose
