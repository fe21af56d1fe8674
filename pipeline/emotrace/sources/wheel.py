"""Fetching a wheel through the user's own package index. It is never installed or run."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from emotrace.common.errors import EmotraceError
from emotrace.common.files import sha256_of

# No option, path or URL: pip would run the build script of a source archive named that way.
REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(?:(?:[=!~<>]=|[<>])[\w.*+!]+,?)*", re.ASCII)
PIP_DOWNLOAD = ("download", "--no-deps", "--only-binary", ":all:", "--dest", ".")
UNATTENDED = ("--no-input", "--disable-pip-version-check")
TIMEOUT_SECONDS = 1800


def download_wheel(requirement: str, sha256: str, target: Path) -> None:
    """Make `target` the wheel that meets `requirement`. The error gives only the reason."""
    if not REQUIREMENT.fullmatch(requirement):
        raise EmotraceError("pip: must be followed by a name and a version, as in pip:name==1.6")
    # In an empty folder, pip cannot take the name for a file of the project.
    with TemporaryDirectory(dir=target.parent, prefix="pip-") as folder:
        try:
            pip = subprocess.run(
                [sys.executable, "-m", "pip", *PIP_DOWNLOAD, *UNATTENDED, "--", requirement],
                cwd=folder,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise EmotraceError(f"pip did not finish in {TIMEOUT_SECONDS} s") from error
        wheels = sorted(Path(folder).glob("*.whl"))
        if pip.returncode or not wheels:
            last_words = pip.stderr.strip().rpartition("\n")[2]
            raise EmotraceError(f"pip fetched no wheel ({last_words})")
        if (actual := sha256_of(wheels[0])) != sha256:
            raise EmotraceError(f"the SHA-256 of {wheels[0].name} is {actual}")
        wheels[0].replace(target)
