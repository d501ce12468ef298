"""Writing a file so that its name never holds half of it."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wordodds.runtime.errors import WordoddsError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    target = Path(path)
    if target.is_dir():
        raise WordoddsError(f"{path} is a folder. Give the name of a file to write.")
    if not target.parent.is_dir():
        raise WordoddsError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    for source in map(Path, inputs):
        if target.exists() and source.exists():
            inside = source.is_dir() and target.resolve().is_relative_to(source.resolve())
            if inside or target.samefile(source):
                raise WordoddsError(f"{path} is an input, and would be overwritten. Choose another name.")


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write to; it takes the name `path` only if the block succeeds."""
    check_output(path)
    if Path(path).exists() and not Path(path).is_file():  # A device or a pipe must not be replaced.
        yield Path(path)
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".wordodds-{secrets.token_hex(6)}.part")
    try:
        temporary.touch()
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WordoddsError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        temporary.unlink(missing_ok=True)
