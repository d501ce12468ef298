"""Writing a file or a folder so that its name never holds half of it."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wordodds.runtime.errors import WordoddsError

PathLike = str | os.PathLike[str]

_unfinished: set[Path] = set()


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise WordoddsError(f"{path} is a folder. Give the name of a file to write.")
    if not is_device(path):
        _check_place(path)
    for source in map(Path, inputs):
        if target.exists() and source.exists():
            inside = source.is_dir() and target.resolve().is_relative_to(source.resolve())
            if inside or target.samefile(source):
                raise WordoddsError(f"{path} is an input, and would be overwritten. Choose another name.")


def is_device(path: PathLike) -> bool:
    """Whether this is a device or a pipe, which is written to and must not be replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write to; it takes the name `path` only if the block succeeds."""
    check_output(path)
    with _writing(path):
        if is_device(path):
            yield Path(path)
            return
        with _replacing(path, folder=False) as temporary:
            yield temporary
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """As `atomic_path`, for a folder that is new or empty."""
    target = Path(path)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise WordoddsError(f"{path} exists, and is not an empty folder. Give the name of a new one.")
    if os.path.ismount(target.resolve()) or target.resolve() == Path.cwd():
        raise WordoddsError(f"The folder {path} is in use. Give the name of a new one inside it.")
    _check_place(path)
    with _writing(path), _replacing(path, folder=True) as temporary:
        yield temporary


def remove_unfinished() -> None:
    """For a process that ends without leaving the blocks that are writing."""
    for temporary in _unfinished.copy():
        _remove(temporary)


def _check_place(path: PathLike) -> None:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise WordoddsError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    for place in (target.parent, target):
        if place.exists() and not os.access(place, os.W_OK):
            raise WordoddsError(f"Cannot write {path}: {place} is read-only.")


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WordoddsError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def _replacing(path: PathLike, folder: bool) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".wordodds-{os.urandom(6).hex()}.part")
    _unfinished.add(temporary)
    try:
        (temporary.mkdir if folder else temporary.touch)()
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    finally:
        _remove(temporary)
        _unfinished.discard(temporary)


def _remove(temporary: Path) -> None:
    with suppress(OSError):
        (shutil.rmtree if temporary.is_dir() else os.unlink)(temporary)
