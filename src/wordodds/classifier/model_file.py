"""The model file: safetensors arrays and one JSON description, with a checksum. docs/model-file.md has the layout.

Nothing in a file is run, and every array is checked before a kernel can index with it.
"""

import json
import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from wordodds.classifier.model import Model
from wordodds.classifier.recipes import Counts
from wordodds.classifier.stored_arrays import Damaged, Stored, Storing, require
from wordodds.classifier.topic_block import TopicBlock
from wordodds.features.lda import LDA
from wordodds.features.lsi import LSI
from wordodds.methods.scorer import Block, Scorer
from wordodds.methods.targets import class_array
from wordodds.methods.weights import from_levels, to_levels
from wordodds.runtime.errors import WordoddsError
from wordodds.runtime.files import PathLike, atomic_path
from wordodds.runtime.rows import Rows
from wordodds.text.analyzer import Analyzer, Tokenizer
from wordodds.text.vocabulary import Vocabulary
from wordodds.validation.calibration import Calibration

T = TypeVar("T")

FORMAT = 1
_KEY = "wordodds"  # One key only: safetensors writes several in a random order.


def save_model(model: Model, path: PathLike) -> None:
    header, arrays = _encode(model)
    with atomic_path(path) as temporary:
        try:
            save_file(arrays, temporary, {_KEY: header})
        except SafetensorError as error:
            raise OSError(str(error)) from error


def file_size(model: Model) -> int:
    """A little over the size that a model's file would have."""
    header, arrays = _encode(model)
    return len(json.dumps(header)) + sum(array.nbytes + 100 for array in arrays.values()) + 100


def load_model(path: PathLike, tokenizer: Tokenizer | None, finish: Callable[[Model], T]) -> T:
    """`finish` reads the model's options, so a failure in it means a damaged file too."""
    try:
        with open(path, "rb") as start:
            ours = _KEY.encode() in start.read(256)
        if not ours:
            raise WordoddsError(f"{path} is not a wordodds model. Make one with `wordodds train`.")
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()[_KEY])
            if header["format"] > FORMAT:
                raise WordoddsError(
                    f"{path} has format {header['format']}, and this wordodds reads up to {FORMAT}. Upgrade wordodds."
                )
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        require(
            header["format"] == FORMAT and header["checksum"] == _checksum(header["model"], arrays),
            "checksum",
        )
        try:
            return finish(_decode(header["model"], Stored(arrays), tokenizer))
        except WordoddsError as error:
            raise Damaged(f"settings: {error}") from None
    except OSError as error:
        raise WordoddsError(f"Cannot read the model {path}: {error.strerror or error}.") from None
    except WordoddsError:
        raise
    except (
        Damaged,
        SafetensorError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        part = f" (its {error})" if isinstance(error, Damaged) else ""
        raise WordoddsError(
            f"{path} is damaged or cut short{part}. Copy it again, or train the model again."
        ) from None


def _checksum(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> int:
    total = zlib.crc32(json.dumps(description, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(array.data, zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total))
    return total


def _encode(model: Model) -> tuple[str, dict[str, np.ndarray]]:
    classes, out, vocabulary = (
        [getattr(label, "item", lambda plain=label: plain)() for label in model.classes],
        Storing(),
        model.vocabulary,
    )
    if strange := [label for label in classes if not isinstance(label, str | int | float)]:
        raise WordoddsError(
            f"A model file holds labels that are strings, numbers or booleans, not {strange[0]!r}."
        )
    out.words("words", vocabulary.words)
    out.words("chars", vocabulary.chars)
    out.numbers("grams.steps", np.diff(vocabulary.grams.view(np.uint32)[1::2], prepend=np.uint32(0)))
    out.numbers("grams.words", vocabulary.grams.view(np.uint32)[::2])
    out.mask("terms", vocabulary.is_term)
    out.put("bias", model.scorer.bias)
    out.put("thresholds", model.calibration.thresholds)
    out.put("popularity", model.popularity)
    if model.counts is not None:
        out.layout("counts", model.counts.table)
        out.numbers("counts.values", model.counts.table.values)
        out.put("counts.class_docs", model.counts.class_docs)
    description = {
        "analyzer": model.analyzer.settings(),
        "classes": classes,
        "calibration": {
            name: value for name, value in vars(model.calibration).items() if name != "thresholds"
        },
        "blocks": [
            _encode_block(block, f"block{place}", out) for place, block in enumerate(model.scorer.blocks)
        ],
        "topics": [_encode_topics(block, f"topics{place}", out) for place, block in enumerate(model.topics)],
        "about": model.about,
    }
    description = json.loads(json.dumps(description))
    header = {"format": FORMAT, "checksum": _checksum(description, out.arrays), "model": description}
    return json.dumps(header, sort_keys=True, separators=(",", ":")), out.arrays


def _encode_block(block: Block, name: str, out: Storing) -> dict[str, Any]:
    if isinstance(block.weights, Rows):
        out.layout(name, block.weights)
    if block.quantised:
        levels, exponents = to_levels(block.weights)
        out.put(f"{name}.values", levels.reshape(-1))
        out.put(f"{name}.exponents", exponents)
    else:
        out.put(f"{name}.values", block.values)
    if block.idf is not None:  # It has few distinct values, one for each document count.
        palette, places = np.unique(block.idf, return_inverse=True)
        out.put(f"{name}.idf.palette", palette)
        out.numbers(f"{name}.idf.places", places)
    out.put(f"{name}.shared", block.shared)
    return {"first": block.first, "terms": block.shape[0], "tf": block.tf, "norm": block.norm}


def _encode_topics(topics: TopicBlock, name: str, out: Storing) -> dict[str, Any]:
    settings, arrays = topics.model.state()
    for part, array in arrays.items():
        out.put(f"{name}.model.{part}", array)
    out.mask(f"{name}.terms", topics.terms)
    out.put(f"{name}.idf", topics.idf)
    out.put(f"{name}.weights", topics.weights)
    return {"kind": type(topics.model).__name__, "settings": settings, "as_counts": topics.as_counts}


def _decode(description: dict[str, Any], stored: Stored, tokenizer: Tokenizer | None) -> Model:
    analyzer, labels = Analyzer.from_settings(description["analyzer"], tokenizer), description["classes"]
    require(
        all(isinstance(label, str | int | float) for label in labels) and 0 < len(set(labels)) == len(labels),
        "classes",
    )
    count, vocabulary = len(labels), _decode_vocabulary(stored, analyzer)
    thresholds = stored.floats("thresholds", count, optional=True)
    calibration = Calibration(**description["calibration"], thresholds=thresholds)
    sound = (
        1e-30 < calibration.scale < math.inf
        and 0 <= calibration.power <= 2
        and 1 <= calibration.usual_length < 1e12
    )
    require(sound and math.isfinite(calibration.offset), "calibration")
    width = 1 if count == 2 and thresholds is None else count
    blocks = [
        _decode_block(block, f"block{place}", stored, vocabulary.size, width)
        for place, block in enumerate(description["blocks"])
    ]
    counts = None
    if "counts.values" in stored.arrays:
        table = stored.layout("counts", vocabulary.size, count)
        values = stored.floats("counts.values", len(table.columns)).astype(float)
        counts = Counts(
            table._replace(values=values), stored.floats("counts.class_docs", count).astype(float)
        )
        require(values.min(initial=0) >= 0 and counts.class_docs.min() >= 0, "counts")
    popularity = None if counts else stored.numbers("popularity", vocabulary.first_char, 256)
    topics = tuple(
        _decode_topics(block, f"topics{place}", stored, vocabulary.size, width)
        for place, block in enumerate(description["topics"])
    )
    scorer, about = Scorer(tuple(blocks), stored.floats("bias", count).astype(float)), description["about"]
    kinds = {
        "options": dict,
        "description": str,
        "rows": int,
        "trials": list,
        "absent": bool,
        "estimate": dict | None,
    }
    require(all(isinstance(about[name], kind) for name, kind in kinds.items()), "description")  # type: ignore[arg-type]
    return Model(
        analyzer, vocabulary, class_array(labels), scorer, calibration, topics, counts, popularity, about
    )


def _decode_vocabulary(stored: Stored, analyzer: Analyzer) -> Vocabulary:
    words, chars = stored.words("words"), stored.words("chars")
    last_words = stored.numbers("grams.words", None, words.size)
    prefixes = np.cumsum(stored.numbers("grams.steps", len(last_words), 2**31), dtype=np.uint64)
    grams = prefixes << np.uint64(32) | last_words
    require(prefixes.max(initial=0) < 2**31 and bool((grams[1:] > grams[:-1]).all()), "n-grams")
    # Longer n-grams follow shorter ones, so a few steps along the levels must pass them all.
    edge = words.size
    for _ in range(analyzer.ngrams - 1):
        edge = words.size + int(np.searchsorted(prefixes, edge))
    require(
        edge == words.size + len(grams) and (chars.size == 0 or analyzer.char_ngrams is not None), "n-grams"
    )
    return Vocabulary(
        words, grams, chars, stored.mask("terms", edge + chars.size) if "terms" in stored.arrays else None
    )


def _decode_block(settings: dict[str, Any], name: str, stored: Stored, columns: int, width: int) -> Block:
    first, terms, tf, norm = values = [settings[key] for key in ("first", "terms", "tf", "norm")]
    require(
        all(type(value) is int and value >= 0 for value in values)
        and first + terms <= columns
        and max(tf, norm) <= 2,
        name,
    )
    layout = stored.layout(name, terms, width) if f"{name}.lengths" in stored.arrays else None
    flat = stored.floats(f"{name}.values", terms * width if layout is None else len(layout.columns))
    weights = flat.reshape(terms, width) if layout is None else layout._replace(values=flat)
    block = Block(weights, stored.floats(f"{name}.shared", width, optional=True), first, tf, None, norm)
    if flat.dtype == np.int8:
        exponents = stored.floats(f"{name}.exponents", terms)
        require(exponents.max(initial=0) <= 100, name)
        block = replace(
            block,
            weights=from_levels(weights, flat.reshape(terms, width) if layout is None else flat, exponents),
            quantised=True,
        )
    if (palette := stored.floats(f"{name}.idf.palette", None, optional=True)) is not None:
        block = replace(
            block, idf=palette.astype(float)[stored.numbers(f"{name}.idf.places", terms, len(palette))]
        )
    return block


def _decode_topics(
    settings: dict[str, Any], name: str, stored: Stored, columns: int, width: int
) -> TopicBlock:
    arrays = {
        key.rpartition(".")[2]: array
        for key, array in stored.arrays.items()
        if key.startswith(f"{name}.model.")
    }
    model = (LSI if settings["kind"] == "LSI" else LDA).from_state(settings["settings"], arrays)
    terms, (size, inputs) = stored.mask(f"{name}.terms", columns), model.components_.shape
    require(terms.sum() == inputs, "topics")
    weights = stored.floats(f"{name}.weights", (size, width))
    return TopicBlock(
        model,
        terms,
        stored.floats(f"{name}.idf", inputs, optional=True),
        bool(settings["as_counts"]),
        weights,
    )
