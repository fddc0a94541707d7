"""Lists the files in a tar or zip archive, without extracting it."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from callfence.facts.filesystem import FileSystem
from callfence.model.symbols import escape_reserved

# A tar archive has no index, so listing decompresses it. These keep that to a few seconds.
MAX_MEMBERS = 10_000
MAX_TAR_BYTES = 32_000_000
ZIP_MAGIC = b"PK"


class ArchiveMember(NamedTuple):
    name: str
    size: int
    checksum: int | None  # CRC-32; None for a link, and for content past `MAX_TAR_BYTES`


class ArchiveListing(NamedTuple):
    members: list[ArchiveMember]  # without directories
    is_complete: bool


def list_archive(disk: FileSystem, path: str) -> ArchiveListing:
    """Return the members of `path`, up to the limits or to the first part that is unreadable."""
    members: list[ArchiveMember] = []
    file = disk.open_file(path)
    if file is None:
        return ArchiveListing(members, is_complete=False)
    is_zip = disk.read_prefix(path, len(ZIP_MAGIC)) == ZIP_MAGIC
    with file:
        try:
            for member in _iterate_zip(file) if is_zip else _iterate_tar(file):
                members.append(member._replace(name=escape_reserved(member.name)))
                if len(members) > MAX_MEMBERS:
                    return ArchiveListing(members, is_complete=False)
        except Exception:  # each decompressor has its own exception types for corrupt input
            return ArchiveListing(members, is_complete=False)
    return ArchiveListing(members, is_complete=True)


def has_same_content(disk: FileSystem, path: str, member: ArchiveMember) -> bool:
    """Return whether the file `path` equals `member`. A very large one is assumed to differ."""
    if member.checksum is None or member.size > MAX_TAR_BYTES:
        return False
    content = disk.read_prefix(path, member.size + 1) or b""
    return len(content) == member.size and zlib.crc32(content) == member.checksum


def _iterate_zip(file: BinaryIO) -> Iterator[ArchiveMember]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if not entry.is_dir():
                yield ArchiveMember(entry.filename, entry.file_size, entry.CRC)


def _iterate_tar(file: BinaryIO) -> Iterator[ArchiveMember]:
    with tarfile.open(fileobj=file) as archive:
        for entry in archive:
            if entry.isdir():
                continue
            if entry.offset_data + entry.size > MAX_TAR_BYTES:
                yield ArchiveMember(entry.name, entry.size, None)
                raise tarfile.ReadError(f"the archive holds more than {MAX_TAR_BYTES} bytes")
            content = archive.extractfile(entry) if entry.isfile() else None
            checksum = zlib.crc32(content.read()) if content else None
            yield ArchiveMember(entry.name, entry.size, checksum)
