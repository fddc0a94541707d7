"""Reads a directory tree into a value that tests can compare."""

import os


def read_tree(directory):
    """Return the (mode, bytes or link target) of each file outside `.git`, by relative path."""
    tree = {}
    for parent, directory_names, file_names in directory.walk():
        if ".git" in directory_names:
            directory_names.remove(".git")
        for path in (parent / name for name in file_names):
            content = os.readlink(path) if path.is_symlink() else path.read_bytes()
            tree[str(path.relative_to(directory))] = path.lstat().st_mode, content
    return tree
