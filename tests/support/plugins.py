"""Packages that register methods, in folders that a test puts on the path."""

import importlib.util
import subprocess
import sys
import zipfile
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/thompson"


def example():
    """The example's module, without installing it."""
    if "prefbandit_thompson" not in sys.modules:
        path = EXAMPLE / "prefbandit_thompson.py"
        spec = importlib.util.spec_from_file_location(path.stem, path)
        sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[path.stem])
    return sys.modules["prefbandit_thompson"]


def install_example(site):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", site]
    subprocess.run(build, cwd=EXAMPLE, check=True, capture_output=True)
    with zipfile.ZipFile(next(site.glob("*.whl"))) as wheel:
        wheel.extractall(site)


def install(site, package, source, *entries):
    """A package of one module. Each entry is a line such as `name = module:Class`."""
    info = site / f"{package}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("\n".join(["[prefbandit.methods]", *entries]))
    (site / f"{package}.py").write_text(source)
