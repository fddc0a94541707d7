"""What a user does before a conversation: gets the source, and installs from it."""

import os
import shutil
import subprocess
from pathlib import Path

CHECKOUT_DIR = Path(__file__).parents[2]
# How this machine reaches its package index, and the download caches of whoever runs the tests.
PACKAGE_INDEX_ENV = {
    "UV_CACHE_DIR": str(Path.home() / ".cache/uv"),
    "PIP_CACHE_DIR": str(Path.home() / ".cache/pip"),
} | {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("PIP_", "UV_", "SSL_", "REQUESTS_")) or name.upper().endswith("_PROXY")
}


def run_in_terminal(home, *command, path=os.environ["PATH"], stdin=""):
    """Run a command in the terminal of the user whose home is `home`."""
    env = {
        "HOME": str(home),
        "PATH": path,
        "CALLFENCE_MANAGED_DIR": f"{home}/managed",
    } | PACKAGE_INDEX_ENV
    process = subprocess.run(
        command, cwd=home, env=env, input=stdin, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def copy_source(directory):
    """Copy the work tree, without ignored files, into a new repository in `directory`."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT_DIR, text=True).split("\0")[:-1]:
        if os.path.lexists(CHECKOUT_DIR / name):
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT_DIR / name, directory / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy the source"]):
        run_in_terminal(directory, *git, *step)
    return directory
