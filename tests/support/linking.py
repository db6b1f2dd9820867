"""Small shared libraries and programs, made by the real linker."""

import re
import subprocess

from support.standins import soname_stub
from support.tools import compiled, write


def shared(path, *, needs=(), defines=(), uses=(), against=None, soname=None, flags=()):
    """Its symbols have its own name as their version, as those of CUDA's libraries do. `uses` come from `against`."""
    soname = soname or path.name
    source = "".join(f'extern "C" int {name}();' for name in uses)
    source += "".join(f'extern "C" int {name}() {{ return 0; }}' for name in defines)
    source += f'extern "C" int own() {{ return {"+".join(["0", *(f"{name}()" for name in uses)])}; }}'
    stubs = [soname_stub(name) for name in needs] + ([against] if against else [])
    link = ["-Wl,--default-symver", f"-Wl,-soname,{soname}", *(f"-Wl,--no-as-needed,{stub}" for stub in stubs)]
    return write(path, compiled(source, "c++", "-shared", "-fPIC", *link, *flags))


def program(path, *, needs=(), flags=()):
    stubs = [f"-Wl,--no-as-needed,{soname_stub(name)}" for name in needs]
    write(path, compiled("int main() {}", "c++", *stubs, *flags)).chmod(0o755)
    return path


def runpath(*folders):
    return [f"-Wl,--enable-new-dtags,-rpath,{':'.join(map(str, folders))}"]


def rpath(*folders):
    return [f"-Wl,--disable-new-dtags,-rpath,{':'.join(map(str, folders))}"]


def really_loaded(executable, env, cwd):
    """What the real loader takes, in its order: a path, or None for a library that it does not find."""
    trace = env | {"LD_TRACE_LOADED_OBJECTS": "1"}
    done = subprocess.run([executable], env=trace, cwd=cwd, capture_output=True, text=True, check=True)
    lines = re.findall(r"^\t(?:\S+ => )?(not found|\S+)", done.stdout, re.MULTILINE)
    return [None if line == "not found" else (cwd / line).resolve() for line in lines if "vdso" not in line]
