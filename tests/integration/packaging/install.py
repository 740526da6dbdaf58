"""Run as a module, this installs teamrun as users do: from a built wheel, and from a git URL."""

import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
INSTALLS = CHECKOUT / ".cache" / "installs"
SOURCES = ("wheel", "git")


def uv(command, *arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *command.split(), *arguments], cwd=CHECKOUT, check=True)


def main():
    uv("build --clear --out-dir", INSTALLS / "dist")  # the wheel is built from the sdist
    (wheel,) = (INSTALLS / "dist").glob("*.whl")
    for source, requirement in zip(SOURCES, (wheel, f"git+{CHECKOUT.as_uri()}"), strict=True):
        uv("venv --clear --python", sys.executable, INSTALLS / source)
        uv("pip install --constraint constraints.txt --python", INSTALLS / source, requirement)


if __name__ == "__main__":
    main()
