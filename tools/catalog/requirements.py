"""What a wheel requires of other packages on its own platform."""

from packaging.specifiers import SpecifierSet

from .index import WINDOWS, Wheel
from .wheels import Reader


def required(reader: Reader, wheel: Wheel) -> dict[str, SpecifierSet]:
    windows = wheel.platform == WINDOWS
    machine = {
        "extra": "",
        "sys_platform": "win32" if windows else "linux",
        "platform_system": "Windows" if windows else "Linux",
        "platform_machine": "AMD64" if windows else wheel.platform.partition("-")[2],
        # A fixed Python, so that the result does not depend on the one that runs this.
        "python_version": "3.11",
        "python_full_version": "3.11.0",
    }
    return {
        requirement.name.lower(): requirement.specifier
        for requirement in reader.requirements(wheel)
        if not requirement.marker or requirement.marker.evaluate(machine)
    }


def range_text(specifier: SpecifierSet) -> str:
    """The lower bound first: `>=2.3,<3`."""
    return ",".join(sorted(map(str, specifier), key=lambda clause: (clause[0] != ">", clause)))
