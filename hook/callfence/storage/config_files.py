"""Read and atomically write small UTF-8 files: policy, settings and callfence's own state."""

import codecs
import os
import stat
from contextlib import suppress

MAX_CONFIG_FILE_BYTES = 1_000_000


class ConfigFileError(ValueError):
    """A configuration file exists, but cannot be used."""

    def __init__(self, message: str, line_number: int = 1) -> None:
        super().__init__(f"line {line_number}: {message}")
        self.message = message
        self.line_number = line_number


def read_config_text(path: str) -> str | None:
    """Return the text at `path`, or None if there is no such file. Raises `ConfigFileError`."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ConfigFileError("this is not a regular file")
        if status.st_size > MAX_CONFIG_FILE_BYTES:
            raise ConfigFileError("the file is larger than 1 MB")
        with open(path, "rb", buffering=0) as file:
            content = file.read(status.st_size)
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise ConfigFileError(f"can't be read: {error.strerror}") from None
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        message = "this is not UTF-8 text; save the file as UTF-8"
        raise ConfigFileError(message, line_number) from None


def has_byte_order_mark(path: str) -> bool:
    """Return whether the file at `path` starts with the mark that `read_config_text` removes."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
    return False


def write_atomically(path: str, content: bytes, default_mode: int = 0o600) -> None:
    """Replace the file at `path` in one step, preserving its mode, its owner and links to it."""
    path = os.path.realpath(path)
    temporary_path = f"{path}.{os.urandom(4).hex()}.tmp"
    mode = default_mode
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(temporary_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError, PermissionError):  # only root can change the owner
            previous = os.stat(path)
            mode = previous.st_mode
            os.chown(temporary_path, previous.st_uid, previous.st_gid)
        os.chmod(temporary_path, mode)
        os.replace(temporary_path, path)
    except OSError as error:
        with suppress(OSError):
            os.unlink(temporary_path)
        raise OSError(f"can't write {path}: {error.strerror}") from None
